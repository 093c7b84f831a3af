"""A refusal ends with a command, and each of these tests pastes it into a shell."""

import sys
from pathlib import Path

import pytest

from support.distributions import torch_files

LINUX = "manylinux_2_17_x86_64"


def commands(result):
    lines = result.stderr.splitlines()
    assert lines[-1].startswith("  lockgen"), result.stderr
    return [line.strip() for line in lines if line.startswith("  lockgen")]


def paste(project, command):
    path = f"{Path(sys.executable).parent}:{project.environment['PATH']}"
    return project.call("sh", "-c", command, PATH=path)


@pytest.fixture
def old_lib(index):
    for python in ("cp37-cp37m", "cp38-cp38", "cp39-cp39"):
        index.add("lib 1.0", tag=f"{python}-{LINUX}")
    index.add("lib 1.0", tag="cp310-cp310-win_amd64")
    index.add("lib 2.0")
    return index


def test_a_pin_for_other_pythons_names_them_and_offers_both_ways(project, old_lib):
    refused = project.lock("lib==1.0", "--python", "3.12", "-o", "it's $HOME; here", code=1)
    assert "lib 1.0 has wheels only for Python 3.7 to 3.9" in refused.stderr
    assert [each.name for each in project.folder.iterdir()] == ["requirements.in"]
    on_another_python, with_another_pin = commands(refused)
    assert "--python 3.9" in on_another_python and "3.12" not in on_another_python
    paste(project, on_another_python)
    assert "lib==1.0" in project.read("it's $HOME; here/constraints.txt")
    paste(project, with_another_pin)
    assert "lib==2.0" in project.read("it's $HOME; here/constraints.txt")


def test_a_python_on_which_another_pin_fails_is_not_offered(project, old_lib):
    old_lib.add("tool 1.0", tag=f"cp312-cp312-{LINUX}")
    old_lib.add("tool 1.0", tag=f"cp38-cp38-{LINUX}")
    command = commands(project.lock("lib==1.0\ntool==1.0", "--python", "3.12", code=1))[0]
    paste(project, command)
    assert project.record()["target"]["python"] == "3.8"
    assert project.pins() == {"lib": "1.0", "tool": "1.0"}


def test_an_image_keeps_its_python_so_the_way_out_leaves_the_image(project, old_lib):
    project.write("image.toml", 'python = "3.12"\ngpu = "T4"\n[preinstalled]\nsix = "1.0"')
    refused = project.lock("lib==1.0", target="image.toml", code=1)
    assert "only for Python 3.7 to 3.9" in refused.stderr
    paste(project, commands(refused)[0])
    assert project.record()["target"].items() >= {"python": "3.9", "gpu": "T4"}.items()


def test_a_build_from_another_index_gives_way_to_the_same_version(project, old_lib):
    project.write("requirements.txt", "lib==1.0+cu101")
    paste(project, commands(project.run("-t", "linux", code=1))[-1])
    assert (project.pins(), project.record()["target"]["python"]) == ({"lib": "1.0"}, "3.9")


def test_only_one_of_two_clashing_pins_is_lifted(project, old_lib):
    old_lib.add("app 1.0", "lib<2", "client<2")
    old_lib.add("client 1.0")
    old_lib.add("client 2.0")
    project.write("requirements.txt", "client==2.0\napp==1.0")
    paste(project, commands(project.run("-t", "linux", code=1))[-1])
    assert project.pins() == {"app": "1.0", "client": "1.0", "lib": "1.0"}


def test_another_python_is_not_offered_where_the_same_pin_has_to_go_there_too(project, index):
    index.add("kernels 1.0", "lib<1", tag=f"cp39-cp39-{LINUX}")
    index.add("lib 0.5")
    index.add("kernels 2.0", "lib<2", python=">=3.10")
    index.add("lib 1.0")
    index.add("lib 2.0")
    [command] = commands(project.lock("kernels\nlib==2.0", "--python", "3.12", code=1))
    assert "--python 3.12" in command


def test_a_package_that_allows_no_torch_for_the_gpu_is_overridden_and_not_dropped(project, index):
    index.add("torch 1.13.1", files=torch_files("11.7", [80]))
    index.add("torch 2.1.0", files=torch_files("12.1", [80, 90]))
    index.add("tabular 1.0", "torch<2")
    paste(project, commands(project.lock("tabular", "--gpu", "H100", code=1))[-1])
    assert project.pins() == {"tabular": "1.0", "torch": "2.1.0"}


def test_a_newer_python_is_offered_too(project, index):
    index.add("lib 1.0", python=">=3.12")
    [command] = commands(project.lock("lib", "--python", "3.9", code=1))
    assert command.endswith("--python 3.12")


def test_a_replaced_range_still_obeys_the_other_packages(project, index):
    index.add("app 1.0", "lib>=2,<3")
    index.add("app 2.0", "lib>=3")
    index.add("lib 1.0")
    index.add("lib 2.0")
    index.add("lib 3.0")
    [command] = commands(project.lock("app\nlib>=1,<2", code=1))
    paste(project, command)
    assert project.pins() == {"app": "1.0", "lib": "2.0"}
    project.run("--check")


def test_one_command_lifts_every_conflict_and_keeps_the_settings(project, index):
    index.add("lib 2.0")
    project.write("pyproject.toml", '[tool.lockgen]\nwithout = ["private"]')
    [command] = commands(project.lock("lib==7\nnonesuch\nprivate", code=1))
    assert "nonesuch was left out" in paste(project, command).stdout
    assert project.pins() == {"lib": "2.0"}


def test_packages_that_can_never_agree_get_an_override_and_it_is_said(project, index):
    index.add("old 1.0", "lib<2")
    index.add("new 2.0", "lib>=2")
    index.add("lib 1.0")
    index.add("lib 2.0")
    refused = project.lock("old\nnew", code=1)
    assert "with lib>=2, against the requirements of old" in refused.stderr
    paste(project, commands(refused)[-1])
    assert project.pins() == {"old": "1.0", "new": "2.0", "lib": "2.0"}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["-t", "linux", "new-glibc"], "--glibc 2.35"),
        (["-t", "linux", "--as-of", "2020-01-01", "lib"], "--as-of 2024-01-01"),
        (["-t", "linux", "forbidden"], "--ignore-rule clash"),
        (["-t", "macos", "linux-only"], "--target linux"),
        (["-t", "linux", "--gpu", "H100", "--driver", "470", "lib"], "--gpu H100 in.txt"),
        (["-t", "vertex-t4", "--gpu", "H100", "lib"], "--target linux --gpu H100"),
        (["-t", "linx", "lib"], "--target linux"),
        (["--gpu", "H10O", "lib"], "--gpu H100"),
        (["--python", "three", "-t", "linux", "lib"], "lockgen --target linux in.txt"),
        (["-t", "macos", "--gpu", "T4", "lib"], "lockgen --target macos in.txt"),
        (["-t", "linux", "--extra", "none", "lib"], "lockgen --target linux in.txt"),
        (["-t", "linux", "absent.txt", "lib"], "lockgen --target linux in.txt"),
    ],
)
def test_the_argument_at_fault_is_changed(project, index, flags, expected):
    index.add("lib 1.0")
    index.add("forbidden 1.0")
    index.add("new-glibc 1.0", tag="py3-none-manylinux_2_35_x86_64")
    index.add("linux-only 1.0", tag=f"py3-none-{LINUX}")
    project.rule("clash", "forbidden>=1")
    project.write("in.txt", flags[-1])
    command = commands(project.run(*flags[:-1], "in.txt", code=None))[0]
    assert expected in command
    assert "Locked 1 package" in paste(project, command).stdout


def test_the_python_that_the_project_needs(project, index):
    index.add("lib 1.0")
    project.write(
        "pyproject.toml",
        '[project]\nname = "p"\nversion = "1"\nrequires-python = "<3.10"\ndependencies = ["lib"]',
    )
    [command] = commands(project.run("-t", "linux", "--python", "3.12", code=2))
    paste(project, command)
    assert project.record()["target"]["python"] == "3.9"


def test_of_several_locks_only_the_refused_one_is_named(project, old_lib):
    tables = (f'[tool.lockgen.targets.p{n}]\nbase = "linux"\npython = "3.{n}"' for n in (8, 12))
    project.write("pyproject.toml", "\n".join(tables))
    project.write("requirements.in", "lib==1.0")
    paste(project, commands(project.run(code=1))[-1])
    assert (project.pins("p8"), project.pins("p12")) == ({"lib": "1.0"}, {"lib": "2.0"})


def test_a_stale_lock_and_an_input_that_would_be_overwritten(project, old_lib):
    project.lock("lib")
    paste(project, commands(project.lock("", "--check", code=1))[0])
    project.run("--check")
    project.write("requirements.txt", "lib")
    paste(project, commands(project.run("requirements.txt", "-t", "linux", "-o", ".", code=2))[0])
    assert project.read("requirements.txt") == "lib"


def test_a_password_is_not_printed(project, old_lib):
    old_lib.login = "me:hunter2"
    url = old_lib.url.replace("://", "://me:hunter2@")
    refused = project.lock("lib==7", "-i", url, code=1)
    assert "hunter2" not in refused.text and "put the login back" in refused.stderr


def test_nothing_is_offered_that_would_fail_again(project, index):
    refused = project.lock("--frobnicate\nnonesuch", code=2)
    assert "To lock" not in refused.stderr


@pytest.mark.slow
def test_a_failed_verification_leads_to_repair(project, index):
    index.add("lib 1.0")
    index.add("lib 2.0", code="raise RuntimeError('broken')")
    paste(project, commands(project.lock("lib", "--verify", code=1))[0])
    assert project.pins() == {"lib": "1.0"}


def test_run_repeats_its_command(project, index):
    index.add("lib 2.0")
    project.write("requirements.in", "lib==7")
    refused = project.run("run", "python", "-c", "import lib; print('it ran')", code=1)
    assert "it ran" in paste(project, commands(refused)[0]).stdout
    assert "was asked for" not in project.run("sync").stderr
