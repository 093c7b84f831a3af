"""Every GPU package fits the machine, whatever it is called."""

import os
import random

import pytest

from lockgen.exports.bootstrap import use_cuda_compat
from support.distributions import core_metadata, cuda_library, fatbin, torch_files, wheel

NATIVE = "py3-none-manylinux_2_17_x86_64"
LOCK = "lockfiles/linux"


def add_kernels(index, release, *requires, needed=("libcudart.so.12",), files=None, **kernels):
    module = release.split()[0].replace("-", "_")
    library = {f"{module}/_C.so": cuda_library(*needed, **kernels), **(files or {})}
    index.add(release, *requires, tag=NATIVE, files=library)


@pytest.fixture
def torches(index):
    index.add("torch 2.10.0", "nvidia-nccl-cu12==2.0", files=torch_files("12.8", [70, 75, 80, 90]))
    index.add("torch 2.11.0", "nvidia-nccl-cu13==2.0", files=torch_files("13.0", [75, 80, 90]))
    for major in (12, 13):
        index.add(
            f"nvidia-nccl-cu{major} 2.0", tag=NATIVE, files={"nvidia/libnccl.so.2": f"{major}"}
        )
    return index


def test_it_steps_back_to_the_last_release_with_code_for_the_gpu(index, project):
    for number in range(1, 31):
        add_kernels(index, f"solver {number}", cubins=[70, 80] if number <= 9 else [75, 80])
    result = project.lock("solver", "--gpu", "V100")
    assert project.pins() == {"solver": "9"}
    assert "rule wheel-gpu-solver: holds solver at 9." in result.stdout
    assert result.stdout.count("solver 30 has no kernels for the V100") == 1
    assert len({path for path in index.requests if path.endswith(".whl")}) < 30
    before = project.files()
    index.requests.clear()
    project.run()
    assert project.files() == before
    assert not [path for path in index.requests if path.endswith(".whl")]
    assert "no kernels for the V100" in project.run("why", "solver", LOCK).stdout
    pins = project.write("pins.txt", "solver==30")
    report = project.run("check", "--gpu", "V100", pins, code=1).stdout
    assert "no kernels for the V100" in report
    assert "fix: use solver==9" in report
    project.run("check", "--gpu", "T4", pins)


def test_a_pin_that_cannot_run_is_refused_unless_that_is_waived(index, project):
    add_kernels(index, "solver 1", cubins=[70, 80])
    assert "only for sm_70, sm_80" in project.lock("solver==1", "--gpu", "H100", code=1).stderr
    project.lock("solver==1", "--gpu", "H100", "--ignore-rule", "wheel-gpu-solver")
    assert (
        "could not be checked: --no-wheel-facts"
        in project.lock("solver==1", "requirements.in", "--gpu", "H100", "--no-wheel-facts").stdout
    )


def test_ptx_needs_a_driver_as_new_as_its_toolkit(index, project):
    add_kernels(index, "solver 1", cubins=[80], ptx=[80])
    project.lock("solver", "--gpu", "H100", "--driver", "570")
    assert "needs driver 570, not 550" in project.run("--driver", "550", code=1).stderr
    add_kernels(
        index, "server 1", cubins=[90], files={"server/attention.so": cuda_library(ptx=[80])}
    )
    assert (
        "attention.so has only PTX from CUDA 12.8"
        in project.lock("server", "--driver", "550").stdout
    )


def test_a_sample_that_misses_the_gpu_is_not_enough_to_refuse(index, project):
    early = b"".join(fatbin([70]) for _ in range(9))
    late = random.Random(0).randbytes(2**21) + fatbin([90])
    add_kernels(index, "solver 1", files={"solver/_C.so": cuda_library() + early + late})
    assert "solver" not in project.lock("solver", "--gpu", "H100").stdout.partition("solver 1\n")[2]


@pytest.mark.parametrize("sign", ["library", "dependency", "build info"])
def test_a_cuda_major_that_the_driver_cannot_run(torches, project, sign):
    for version, major in ((1, 12), (2, 13)):
        options = {
            "library": {"needed": [f"libcudart.so.{major}"]},
            "dependency": {"needed": []},
            "build info": {
                "needed": [],
                "files": {"boost/build_info.py": f"cuda_version = '{major}.0'"},
            },
        }[sign]
        requires = [f"nvidia-nccl-cu{major}"] if sign == "dependency" else []
        add_kernels(torches, f"boost {version}", *requires, cubins=[80], **options)
    assert (
        "boost 2 is a CUDA 13 build"
        in project.lock("boost", "--gpu", "A100", "--driver", "535").stdout
    )
    assert project.pins()["boost"] == "1"


def test_two_builds_of_one_library_are_never_locked_together(torches, project):
    torches.add("boost 1", "nvidia-nccl-cu12")
    assert "both install nvidia/libnccl.so.2" in project.lock("torch\nboost").stdout
    assert project.pins() == {"boost": "1", "nvidia-nccl-cu12": "2.0", "torch": "2.10.0"}


def test_a_cuda_extra_is_not_escaped_through_a_release_without_it(index, project):
    index.add("array 1", extras=["cuda12"])
    plugins = (f"array-cuda{major}-plugin; extra == 'cuda{major}'" for major in (12, 13))
    index.add("array 2", *plugins, extras=["cuda12", "cuda13"])
    index.add("array-cuda13-plugin 2")
    assert (
        "Ask for array[cuda12]" in project.lock("array[cuda13]", "--driver", "535", code=1).stderr
    )


def test_an_extension_gets_a_torch_of_its_cuda_major(torches, project):
    add_kernels(torches, "fused 1", "torch", needed=["libcudart.so.12", "libtorch.so"], cubins=[80])
    assert "fused 1 needs libcudart.so.12" in project.lock("torch\nfused").stdout
    assert project.pins()["torch"] == "2.10.0"
    project.lock("torch==2.11.0\nfused", code=1)


def test_a_runtime_that_the_machine_could_supply_is_only_a_warning(torches, project):
    add_kernels(torches, "runtime-gpu 1", needed=["libcudart.so.11"], cubins=[80])
    result = project.lock("torch==2.10.0\nruntime-gpu", "--gpu", "A100")
    assert "advisory wheel-cuda-runtime-gpu" in result.stdout


def test_one_library_for_each_cuda_version(torches, project):
    variants = {
        f"quant/libquant_cuda{n}.so": cuda_library(cubins=cubins)
        for n, cubins in (("118", [50]), ("126", [75]))
    }
    torches.add("quant 1", "torch", tag=NATIVE, files=variants)
    result = project.lock("torch\nquant", "--gpu", "T4")
    assert project.pins()["torch"] == "2.10.0"
    assert "advisory" not in result.stdout


def test_the_torch_that_a_wheel_was_built_for(torches, project):
    built = {"fused/cpp_lib.json": '{"version": {"torch": "2.10.0"}}'}
    add_kernels(torches, "fused 1", "torch", needed=[], files=built)
    project.lock("fused")
    assert project.pins()["torch"] == "2.10.0"


def test_a_driver_too_old_for_the_gpu(index, project):
    index.add("app 1")
    machine = "--gpu", "B200", "--driver", "535"
    assert "the B200 needs driver 570" in project.lock("app", *machine, code=1).stderr
    project.run("check", *machine, project.write("pins.txt", "app==1"), code=1)


@pytest.mark.parametrize(
    ("gpu", "fits", "too_new"),
    [("V100", "581.15", "590"), ("P4", "580", "610"), ("K80", "470", "535")],
)
def test_a_driver_too_new_for_the_gpu(index, project, gpu, fits, too_new):
    index.add("app 1")
    project.lock("app", "--gpu", gpu, "--driver", fits)
    assert f"the last driver for the {gpu}" in project.run("--driver", too_new, code=1).stderr
    project.run("--gpu", "T4", "--driver", too_new)


def test_a_gpus_last_driver_limits_cuda_where_no_driver_is_named(index, project):
    add_kernels(index, "solver 1", cubins=[37])
    error = project.lock("solver", "--gpu", "K80", code=1).stderr
    assert "not 470, which is the last for the K80" in error


@pytest.mark.parametrize(
    ("flags", "code", "torch"),
    [
        (["--gpu", "T4"], "if args.resume: Adam(p).load_state_dict(saved)", "1.11.0"),
        (["--gpu", "T4"], "Adam(p), model.load_state_dict(saved)", "1.12.0"),
        ([], "if args.resume: Adam(p).load_state_dict(saved)", "1.12.0"),
    ],
)
def test_torch_1_12_0_cannot_resume_adam_on_a_gpu(index, project, flags, code, torch):
    for version in ("1.11.0", "1.12.0"):
        index.add(f"torch {version}", files=torch_files("10.2", [75]))
    project.lock("torch", *flags, "--code", project.write("train.py", code))
    assert project.pins()["torch"] == torch


def test_an_image_with_cuda_compat_runs_on_an_older_driver(torches, project, tmp_path, monkeypatch):
    image = 'gpu = "A100"\ncuda = "13.0"\ndriver = "535"\n{}[fixed]\ntorch = "2.11.0+cu130"'
    project.write("image.toml", image.format(""))
    project.lock("torch", target="image.toml", code=1)
    project.write("image.toml", image.format('cuda-compat = "/opt/compat"\n'))
    assert "relies on cuda-compat" in project.lock("torch", target="image.toml").stdout
    assert (
        'PATH="/opt/compat'
        in project.run("export", "--format", "dockerfile", "lockfiles/image").stdout
    )
    project.write("compat/libcuda.so.580.65.06", "")
    for driver, is_used in (("535.104.05", True), ("590.44.01", False)):
        monkeypatch.setenv("LD_LIBRARY_PATH", "")
        version = project.write(
            "version", f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {driver}"
        )
        use_cuda_compat(str(project.folder / "compat"), str(version))
        assert ("compat" in os.environ["LD_LIBRARY_PATH"]) == is_used


def test_what_is_not_known_is_said(torches, project):
    add_kernels(torches, "opaque 1")
    notes = project.lock("opaque\ntorch==2.10.0", "--gpu", "A100").stdout
    assert "whether opaque can run on the A100 could not be checked" in notes
    assert "needs NVIDIA driver 525.60.13 or newer, for the CUDA 12 in torch" in notes


def test_a_dependency_with_nothing_to_inspect_is_not_opened(index, project):
    index.metadata_files = True
    index.add("pure 1", "fast", day="2026-01-01")
    described = core_metadata("fast", "1") + "\nA quick parser.\n"
    filename, content = wheel("fast", "1", described, NATIVE, files={"fast/_c.so": "x"})
    index.add_file("fast", filename, content)
    index.files[f"{filename}.metadata"] = described.encode()
    project.lock("pure", "--gpu", "T4", "--driver", "535")
    opened = {path for path in index.requests if path.endswith(".whl")}
    assert opened == {"/files/pure-1-py3-none-any.whl"}


def test_a_backend_for_newer_gpus_does_not_hold_a_package_with_kernels_of_its_own(index, project):
    add_kernels(index, "engine 1", cubins=[75, 90])
    add_kernels(index, "engine 2", "backend", cubins=[75, 90])
    add_kernels(index, "backend 1", cubins=[90])
    assert "the parts of engine that use it" in project.lock("engine", "--gpu", "T4").stdout
    assert project.pins() == {"backend": "1", "engine": "2"}
    project.lock("engine\nbackend", "--gpu", "T4", code=1)


def test_nor_does_one_that_a_pure_python_package_brings(index, project):
    add_kernels(index, "engine 1", cubins=[75, 90])
    add_kernels(index, "engine 2", "glue", cubins=[75, 90])
    index.add("glue 1", "backend")
    add_kernels(index, "backend 1", cubins=[90])
    assert "the parts of engine that use it" in project.lock("engine", "--gpu", "T4").stdout
    assert project.pins()["engine"] == "2"


def test_a_package_held_by_a_dependency_that_left_the_lock_is_named(index, project):
    index.add("app 1")
    index.add("app 2", "backend")
    add_kernels(index, "backend 1", cubins=[90])
    summary = project.lock("app", "--gpu", "T4").stdout
    assert "app 1 (newest 2): 2 needs backend, but rule wheel-gpu-backend applies" in summary
