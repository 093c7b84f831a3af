"""Advice names the package to choose, and never a placeholder or what only follows it."""

import pytest

from support.distributions import cuda_library, torch_files

MACHINE = "--gpu", "A100", "--driver", "535"
PINS = "torch==2.11.0\ncuda-toolkit==13.0\nnvidia-cufft==12.0\ntriton==3.7\n"


@pytest.fixture
def torches(index):
    index.add("torch 2.10.0", "triton==3.6", files=torch_files("12.8", [80]))
    index.add(
        "torch 2.11.0", "triton==3.7", "cuda-toolkit[cufft]==13.0", files=torch_files("13.0", [80])
    )
    index.add("cuda-toolkit 13.0", 'nvidia-cufft==12.0; extra == "cufft"', extras=["cufft"])
    library = {"nvidia/cu13/libcufft.so": cuda_library("libcudart.so.13", cubins=[80])}
    index.add("nvidia-cufft 12.0", tag="py3-none-manylinux_2_17_x86_64", files=library)
    for release in ("nvidia-cufft 0.0.0a0", "triton 3.6", "triton 3.7"):
        index.add(release)
    return index


def test_the_answer_is_one_limit_on_torch(torches, project):
    project.write("pins.txt", PINS)
    said = project.run("check", "pins.txt", *MACHINE, "--fix", "limits.txt").stdout
    assert "fix: use torch==2.10.0; then resolve again" in said
    assert "nvidia" not in said and "triton" not in said
    lines = project.read("limits.txt").splitlines()
    assert [line for line in lines if not line.startswith("#")] == ["torch<2.11.0"]


def test_a_placeholder_is_no_way_out(torches, project):
    assert "only a placeholder" in project.lock("nvidia-cufft", *MACHINE, code=1).stderr
    assert "==0.0.0a0" not in project.lock("nvidia-cufft==12.0", *MACHINE, code=1).stderr
    project.write("pins.txt", "nvidia-cufft==12.0")
    assert "0.0.0a0" not in project.run("check", "pins.txt", *MACHINE, code=1).stdout


def test_nor_is_a_prerelease(index, project):
    index.add("lib 1.0rc1")
    index.add("lib 2.0")
    project.rule("new", "lib>=2")
    project.write("pins.txt", "lib==2.0")
    assert "rc1" not in project.run("check", "pins.txt", code=1).stdout
    project.run("check", "pins.txt", "--fix", "limits.txt", code=1)
    assert not (project.folder / "limits.txt").exists()
    assert "==1.0rc1" not in project.lock("lib==2.0", code=1).stderr
