"""The image stays whole."""

import json

import pytest

IMAGE = """python = "3.11"
[fixed]
torch = "2.4.0+cu124"
[preinstalled]
storage = "1.0"
files = "1.0"
"""


@pytest.fixture
def image(index, project):
    index.add("torch 2.4.0", "triton==3.0.0", "nvidia-cublas-cu12==12.1")
    index.add("storage 1.0", "files<3", "dates<2")
    index.add("storage 2.0", "files")
    for release in (
        "triton 3.0.0",
        "triton 3.8.0",
        "nvidia-cublas-cu12 12.4",
        "nvidia-cublas-cu12 12.9",
    ):
        index.add(release)
    for version in ("1.0", "2.0", "3.0"):
        index.add(f"files {version}")
        index.add(f"dates {version}")
        index.add(f"data {version}", f"files>={version}", "dates")
    project.write("image.toml", IMAGE)
    return index


def lock(project, requirements, **options):
    return project.lock(requirements, "-U", target="image.toml", **options)


def test_nothing_installs_over_the_triton_that_the_images_torch_needs(image, project):
    image.add("kernels 1.0", "torch", "triton>=2")
    lock(project, "torch")
    assert "triton" not in project.pins("image")
    lock(project, "torch\nkernels")
    assert project.pins("image")["triton"] == "3.0.0"
    assert (
        "torch 2.4.0+cu124 needs triton==3.0.0" in lock(project, "torch\ntriton>3.1", code=1).stderr
    )


def test_a_cuda_library_stays_as_the_image_has_it_or_is_pointed_out(image, project):
    assert "nvidia-cublas-cu12 may overwrite" in lock(project, "nvidia-cublas-cu12").stdout
    project.write("image.toml", IMAGE + 'nvidia-cublas-cu12 = "12.4"')
    assert "may overwrite" not in lock(project, "nvidia-cublas-cu12").stdout
    assert project.pins("image") == {"nvidia-cublas-cu12": "12.4"}
    lock(project, "nvidia-cublas-cu12>12.4", code=1)


def test_what_the_images_packages_require_binds(image, project):
    result = lock(project, "data")
    assert project.pins("image") == {"data": "2.0", "dates": "1.0", "files": "2.0"}
    assert "replaces 1 of the image's packages: files 1.0 -> 2.0" in result.stdout
    assert "files is held at 2.0: the image's storage 1.0 needs files<3" in result.stdout
    project.run("--check")
    assert (
        "the image's storage 1.0 needs files<3"
        in project.run("why", "files", "lockfiles/image").stdout
    )


def test_a_package_that_the_lock_replaces_binds_no_longer(image, project):
    assert "breaks" not in lock(project, "data\nstorage>=2").stdout
    assert project.pins("image")["files"] == "3.0"


def test_a_pin_that_must_break_the_image_says_so_and_breaks_no_more(image, project):
    result = lock(project, "data==3.0")
    assert "files 3.0 breaks the image's storage 1.0, which needs files<3" in result.stdout
    assert project.pins("image") == {"data": "3.0", "dates": "1.0", "files": "3.0"}


def test_an_image_package_that_no_index_has_is_a_stated_gap(image, project):
    del image.projects["storage"]
    assert "the image's storage could not be checked" in lock(project, "data").stdout


def test_the_sagemaker_targets(index, project):
    target = json.loads(project.run("targets", "show", "sagemaker-a10g", "--json").stdout)
    assert {"botocore", "s3fs", "python-dateutil", "fsspec"} <= target["preinstalled"].keys()
    index.add("plain 1.0")
    assert "V100 job may not start" in project.lock("plain", target="sagemaker-v100").stdout


def test_a_surveyed_rule_about_an_unasked_tool_of_the_image_refuses_nothing(image, project):
    project.write(
        "lockgen-rules/kept/rule.toml",
        'effect = "forbid"\nreason = "It breaks."\nsource = "a run"\nstanding = "surveyed"\n'
        '[[case]]\npackages = ["storage<2", "files>=2"]\n',
    )
    image.add("tool 1.0", "files==2.0")
    held = "-c", "storage<2"
    assert "advisory kept: It breaks." in project.lock("tool", *held, target="image.toml").stdout
    assert project.pins("image") == {"tool": "1.0", "files": "2.0"}
    assert "kept" in lock(project, "storage==1.0\ntool", code=1).stderr


def test_what_a_rule_requires_is_locked_at_the_images_version(image, project):
    image.add("tool 1.0", code="import files")
    project.rule("tool-needs-files", "tool", require=["files"])
    project.write("image.toml", '[preinstalled]\nfiles = "1.0"\n')
    project.lock("tool", "--verify", target="image.toml")
    assert project.pins("image") == {"tool": "1.0", "files": "1.0"}
