"""The link check, on real shared libraries in real wheels."""

import io
import zipfile

import pytest

from lockgen.lockfile.record import Pin
from lockgen.targets.target import Target
from lockgen.verify.library_names import loaded_variants
from lockgen.verify.link_check import link_faults
from lockgen.verify.site_packages import SitePackages
from support.distributions import core_metadata, torch_files, wheel
from support.shared_libraries import shared_library

PRESENT, ABSENT = "_ZN3c105Error4whatEv", "_ZN3c105Error3oldEv"
NCCL = "nvidia/nccl/lib/libnccl.so.2"
# No machine that runs these tests has a CUDA of its own with these numbers.
CUDART, OTHER_CUDART = "libcudart.so.92", "libcudart.so.91"


def extension(*calls, needs=(), **options):
    return shared_library(needs=("libc10.so", *needs), calls=calls, **options)


def torch():
    library = shared_library(soname="libc10.so", exports=(PRESENT,))
    return {**torch_files("12.4", [75]), "torch/lib/libc10.so": library}


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Unpacks wheels beside a torch and its CUDA runtime, and gives the faults."""
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\necho \'["3.11.0", ["{tmp_path}"]]\'\n')
    python.chmod(0o755)
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)

    class Lock:
        def __init__(self, pins, image):
            self.pins = {name: pin for name, pin in pins.items() if pin}
            self.target = Target(name="test", python="3.11", image=image)

    def run(releases, *, here=False, image=None, **pins):
        runtime = {f"nvidia/lib/{CUDART}": shared_library(soname=CUDART)}
        releases = {"torch 2.0": torch(), "nvidia-cuda-runtime 12.4": runtime, **releases}
        for release, files in releases.items():
            name, version = release.split()
            _, content = wheel(name, version, core_metadata(name, version), files=files)
            zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path)
            pins.setdefault(name, Pin(version=version, origin="index"))
        faults = link_faults(Lock(pins, image), SitePackages(python), here=here)
        return [("fails" if fault.binds else "warns", fault.symptom) for fault in faults]

    return run


def test_what_is_no_fault(check):
    own = "_ZN5torch3app4initEv"
    files = {
        "app/_C.so": extension(
            PRESENT,
            own,
            "PyList_New",
            needs=(CUDART, "libcuda.so.1", "libavcodec.so.60", "libcufft.so.90"),
            weak=(ABSENT,),
        ),
        "app/libhelper.so": shared_library(exports=(own,)),
        "app/libcufft-1a2b3c4d.so.90": shared_library(soname="libcufft.so.90"),
        "app/libscript.so": "INPUT(libhelper.so)",
        "app/libapp_cuda118.so": shared_library(needs=(OTHER_CUDART,)),
        "app/libapp_cuda121.so": shared_library(needs=(CUDART,)),
        "app/addon_torch19.so": extension(ABSENT),
        "app/addon_torch20.so": extension(PRESENT),
    }
    assert check({"app 1.0": files}) == []


@pytest.mark.parametrize(
    ("name", "file", "options", "verdict"),
    [
        ("app", "_C.so", {}, "fails"),
        ("app", "libapp.so", {"here": True}, "fails"),
        ("app", "plugin.so", {}, "warns"),
        ("app", "plugin.so", {"torch": Pin(origin="index", via=("app",))}, "fails"),
        ("torchao", "_C.so", {}, "warns"),
        ("app", "_C.so", {"torch": Pin(origin="image")}, "warns"),
        ("app", "_C.so", {"torch": Pin(origin="image"), "here": True}, "fails"),
        ("app", "_C.so", {"app": Pin(origin="index", built_from_source=True)}, "warns"),
    ],
)
def test_an_undefined_torch_symbol(check, name, file, options, verdict):
    found = check({f"{name} 1.0": {f"{name}/{file}": extension(ABSENT)}}, **options)
    assert found == [(verdict, f"{name} 1.0 is not built for torch 2.0")]


def test_a_package_outside_the_lock_is_not_judged(check):
    assert check({"app 1.0": {"app/_C.so": extension(ABSENT)}}, here=True, app=None) == []


def test_a_cuda_extension_beside_a_cpu_torch(check):
    found = check({"app 1.0": {"app/_C.so": extension(needs=("libtorch_cuda.so",))}})
    assert found == [("fails", "app 1.0 is not built for torch 2.0")]


def test_an_extension_for_another_cuda_fails_unless_the_machine_may_have_it(
    check, tmp_path, monkeypatch
):
    app = {"app 1.0": {"app/_C.so": extension(needs=(OTHER_CUDART,))}}
    left = [("warns", f"app 1.0 needs {OTHER_CUDART}, which no package supplies")]
    assert check(app) == [("fails", "app 1.0 is built for another CUDA than torch 2.0")]
    assert check(app, image="cuda:11") == left
    assert check(app, here=True) == left
    (tmp_path / OTHER_CUDART).touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert check(app) == left
    assert check(app, here=True) == []


def test_a_package_that_does_not_link_torch_may_use_the_systems_cuda(check):
    found = check({"app 1.0": {"app/_C.so": shared_library(needs=(OTHER_CUDART,))}})
    assert [verdict for verdict, _ in found] == ["warns"]


def test_the_variant_that_would_be_loaded_counts(check):
    library = shared_library(needs=(OTHER_CUDART,))
    found = check(
        {"app 1.0": {"app/libapp_cuda124.so": library}, "old 1.0": {"libold_cuda118.so": library}}
    )
    assert found == [
        ("fails", "app 1.0 is built for another CUDA than torch 2.0"),
        ("warns", "old 1.0 has no library for torch's CUDA 12.4"),
    ]


@pytest.mark.parametrize(("cuda", "chosen"), [("12.0", 121), ("12.5", 121), ("12.6", 126)])
def test_the_choice_among_variants(cuda, chosen):
    files = [f"liba_cuda{number}.so" for number in (118, 121, 126, 130)]
    assert loaded_variants(files, cuda) == [f"liba_cuda{chosen}.so"]


@pytest.mark.parametrize(
    ("first", "second", "file", "verdicts"),
    [
        ("nvidia-nccl-cu12 2.0", "nvidia-nccl-cu13 2.0", NCCL, ["fails"]),
        ("opencv-python 4.0", "opencv-python-headless 4.0", "cv2/cv2.abi3.so", []),
        ("opencv-python 4.0", "opencv-python-headless 4.1", "cv2/cv2.abi3.so", ["fails"]),
        ("one 1.0", "one-gpu 1.0", "one/core.so", ["warns"]),
        ("one 1.0", "two 2.0", "jwt/exceptions.py", ["warns"]),
        ("one 1.0", "two 2.0", "space/__init__.py", []),
        ("one 1.0", "two 2.0", "tests/conftest.py", []),
        ("one 1.0", "two 2.0", "LICENSE", []),
    ],
)
def test_a_file_with_two_owners(check, first, second, file, verdicts):
    found = check({first: {file: "1"}, second: {file: "2"}})
    assert [verdict for verdict, _ in found] == verdicts


def test_two_owners_of_the_same_contents(check):
    assert check({"one 1.0": {NCCL: "1"}, "two 2.0": {NCCL: "1"}}) == []


@pytest.mark.parametrize(("here", "verdict"), [(False, "warns"), (True, "fails")])
def test_overwriting_a_library_from_outside_the_lock(check, here, verdict):
    found = check({"a 1.0": {NCCL: "1"}, "b 2.0": {NCCL: "2"}}, here=here, a=None)
    assert found == [(verdict, "b 2.0 and a 1.0 overwrite each other")]


def test_verify_fails_at_the_install_step_and_warns_of_the_rest(index, project):
    index.add("one 1.0", files={NCCL: "1"})
    index.add("two 1.0", files={NCCL: "2", "two/core.so": shared_library(needs=(CUDART,))})
    error = project.lock("one\ntwo", "--verify", code=1).stderr
    assert "failed at the install step: the link check" in error
    assert "one 1.0 and two 1.0 overwrite each other" in error
    assert f"note: two 1.0 needs {CUDART}" in error


@pytest.mark.slow
def test_repair_follows_the_fault(index, project):
    index.add("nccl-a 1.0", files={NCCL: "1"})
    index.add("nccl-b 1.0", files={NCCL: "2"})
    index.add("base 1.0", "nccl-a")
    index.add("boost 1.0", "nccl-a")
    index.add("boost 2.0", "nccl-b")
    project.lock("base\nboost", "--repair")
    assert project.pins() == {"base": "1.0", "boost": "1.0", "nccl-a": "1.0"}


def test_a_rule_recognises_an_undefined_symbol(index, project):
    index.add("torch 2.0", files=torch())
    index.add("app 1.0", "torch", files={"app/_C.so": extension(ABSENT)})
    project.rule("abi", "app==1.0", extra="signature = ['_C\\.so: undefined symbol']")
    error = project.lock("app", "--no-rules", "--verify", code=1).stderr
    assert "app 1.0 is not built for torch 2.0" in error
    assert "rule abi matches" in error
