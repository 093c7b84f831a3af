"""Images, GPUs and capturing."""

import json
import sys
import tomllib

import pytest

from lockgen.model.releases import TorchBuild
from lockgen.targets.gpus import incompatibility
from lockgen.targets.target import Target
from support.distributions import core_metadata, torch_files, wheel

IMAGE = """python = "{}.{}"
[fixed]
torch = "1.11.0+cu113"
[preinstalled]
numbers = "1.0"
debugger = "1.0"
""".format(*sys.version_info)


@pytest.fixture
def image(index, project):
    index.add("torch 1.11.0", "typing-helper<2", "nvidia-cublas-cu11", "triton")
    index.add("torch 2.0.0")
    index.add("model 1.0", "torch>=1.9", "numbers")
    index.add("model 2.0", "torch>=2", "numbers")
    for name in ("typing-helper", "numbers", "debugger"):
        index.add(f"{name} 1.0")
        index.add(f"{name} 2.0")
    project.write("image.toml", IMAGE)
    return index


def test_fixed_and_preinstalled_packages(image, project):
    project.lock("model", target="image.toml")
    expected = {"model": "1.0", "numbers": "1.0", "torch": "1.11.0+cu113", "typing-helper": "1.0"}
    assert project.pins("image") == expected
    assert "torch==1.11.0+cu113\n" in project.read("lockfiles/image/requirements.txt")
    project.lock("model\nnumbers>=2", target="image.toml")
    assert project.pins("image")["numbers"] == "2.0"
    error = project.lock("model==2.0", target="image.toml", code=1).stderr
    assert "the image image fixes torch at 1.11.0+cu113" in error


def test_an_unrequested_fixed_package_still_binds(image, project):
    project.lock("typing-helper", target="image.toml")
    assert project.pins("image") == {"typing-helper": "1.0"}
    assert "torch==1.11.0+cu113" in project.read("lockfiles/image/constraints.txt")


def test_rules_see_what_the_image_holds(image, project):
    project.rule("clash", "model", "debugger<2")
    result = project.lock("model", target="image.toml")
    assert "replaced the image's debugger with 2.0" in result.stdout


@pytest.mark.slow
def test_the_images_torch_survives_pip(image, project):
    python = project.virtualenv()
    vendor = wheel("torch", "1.11.0+cu113", core_metadata("torch", "1.11.0+cu113"))
    project.pip(python, "install", project.write(*vendor))
    project.lock("model", target="image.toml")
    project.pip(python, "install", "--require-hashes", "-r", "lockfiles/image/requirements.txt")
    project.pip(python, "install", "-U", "-c", "lockfiles/image/constraints.txt", "model", "torch")
    assert "torch==1.11.0+cu113" in project.pip(python, "list", "--format=freeze").stdout


@pytest.fixture
def torches(index):
    index.add("torch 1.0", files=torch_files("10.2", [37, 70]))
    index.add("torch 2.0", files=torch_files("12.8", [70, 80, 90]))
    index.add("torch 3.0", files=torch_files("13.0", [75, 80, 90]))


@pytest.mark.parametrize(
    ("flags", "version"),
    [
        ([], "3.0"),
        (["--gpu", "T4"], "3.0"),
        (["--gpu", "Tesla V100-SXM2-16GB"], "2.0"),
        (["--gpu", "T4", "--driver", "535"], "2.0"),
        (["--gpu", "T4", "--cuda", "11.4"], "1.0"),
    ],
)
def test_the_torch_build_is_chosen_by_reading_the_wheel(torches, project, flags, version):
    result = project.lock("torch", *flags)
    assert project.pins() == {"torch": version}
    assert (f"torch {version} (newest 3.0): 3.0 is a CUDA" in result.stdout) == (version != "3.0")


def test_a_build_without_kernels_is_refused(torches, project):
    error = project.lock("torch==1.0", "--gpu", "A100", code=1).stderr
    assert "no kernels for the A100 (sm_80)" in error
    assert "change torch==1.0 to torch==2.0" in error


@pytest.mark.parametrize(
    ("build", "gpu", "driver", "fits"),
    [
        (TorchBuild("10.2", (70,)), "T4", "440.33", True),
        (TorchBuild("10.2", (70,)), "T4", "440.31", False),
        (TorchBuild("12.1", (86,)), "A100", None, False),
        (TorchBuild("12.1", (86,)), "L4", "525", True),
        (TorchBuild("12.1", (80,), ptx=(80,)), "H100", None, True),
        (TorchBuild("10.2", (37, 75), ptx=(37,)), "H100", None, False),
        (TorchBuild("10.2", (37, 75), ptx=(37,)), "T4", None, True),
        (TorchBuild("9.0", (35, 70), ptx=(35,)), "T4", None, False),
        (TorchBuild("9.0", (35, 70), ptx=(35,)), "V100", None, True),
        (TorchBuild("12.8", (100,)), "RTX 5090", None, False),
        (TorchBuild(None), "T4", None, False),
    ],
)
def test_fit(build, gpu, driver, fits):
    target = Target(name="t", python="3.11", gpu=gpu, driver=driver)
    assert (incompatibility(build, target) is None) == fits


def test_capture_from_a_freeze_makes_a_usable_target(image, project):
    freeze = "# pip freeze\nTorch==1.11.0+cu113\nnumbers==1.0\nconda-thing @ file:///tmp/work\n"
    project.write("freeze.txt", freeze.encode("utf-16"))
    project.run("targets", "capture", "freeze.txt", "--python", "3.9", "-o", "mine.toml")
    target = tomllib.loads(project.read("mine.toml"))
    assert (target["fixed"], target["cuda"]) == ({"torch": "1.11.0+cu113"}, "11.3")
    assert target["preinstalled"] == {"conda-thing": "*", "numbers": "1.0"}
    project.lock("model", target="mine.toml")
    assert project.pins("mine")["model"] == "1.0"


def test_capture_from_this_machine(project):
    target = tomllib.loads(project.run("targets", "capture").stdout)
    assert target["python"] == "{}.{}.{}".format(*sys.version_info)
    assert target["preinstalled"]["pytest"] == pytest.__version__


def test_built_in_targets_load_and_end_of_life_is_said_once(index, project):
    names = [
        target["name"] for target in json.loads(project.run("targets", "list", "--json").stdout)
    ]
    assert "vertex-t4" in names
    index.add("plain 1.0")
    assert project.lock("plain", target="vertex-t4").text.count("end of life") == 1


def test_a_bad_target_file_names_its_line(project):
    project.write("bad.toml", 'python = "3.9"\n\n[fixed]\ntorch = "latest"\n')
    assert (
        "bad.toml:4: 'torch' has no valid version"
        in project.lock("a", target="bad.toml", code=2).stderr
    )
