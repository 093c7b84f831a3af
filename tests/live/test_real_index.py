import sys

import pytest

from support.project import REPOSITORY, UV

AS_OF = ("--as-of", "2026-12-20")
VERTEX_PINS = {
    "torch": "1.11.0",
    "transformers": "4.30.2",
    "accelerate": "0.20.3",
    "safetensors": "0.4.5",
    "setuptools": "68.0.0",
}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_vertex_t4_from_an_installed_copy(real, source):
    real.call("git", "clone", "-q", REPOSITORY, "clone")
    product = f"git+{(real.folder / 'clone').as_uri()}"
    if source == "wheel":
        real.call(UV, "build", "-q", "-o", "dist", "clone")  # by way of a source release
        (product,) = (real.folder / "dist").glob("*.whl")
    python = real.virtualenv()
    real.call(UV, "pip", "install", "-q", "-p", python, product)
    real.call(python.with_name("lockgen"), "--target", "vertex-t4", *AS_OF)
    assert real.pins("vertex-t4").items() >= VERTEX_PINS.items()
    assert real.record("vertex-t4")["pins"]["torch"]["origin"] == "image"


@pytest.mark.parametrize("machine", [("--gpu", "V100"), ("--gpu", "T4", "--driver", "535")])
def test_torch_stops_where_the_machine_does(real, machine):
    real.lock("torch", "--python", "3.10", *machine, *AS_OF)
    assert real.pins()["torch"] == "2.10.0"


def test_old_torch_is_refused_on_an_a100(real):
    result = real.lock("torch==1.11.0", "--python", "3.10", "--gpu", "A100", *AS_OF, code=1)
    assert "no kernels for the A100" in result.stderr
    assert "torch==1.13.0" in result.stderr


def test_known_bad_pins_are_refused_on_sagemaker(real):
    on_v100 = {"target": "sagemaker-v100", "code": 1}
    error = real.lock("transformers==4.12.5", *AS_OF, **on_v100).stderr
    assert "transformers-self-removing-hook" in error
    assert "transformers==4.13.0" in error
    code = real.write("train.py", "TrainingArguments('out', load_best_model_at_end=True)")
    error = real.lock("transformers==4.3.0", "--code", code, *AS_OF, **on_v100).stderr
    assert "only under DDP" in error


def test_pip_and_pip_compile_accept_a_lock(real):
    real.lock("datasets\ntqdm", "--no-rules", *AS_OF)
    real.write("out.txt", real.read("lockfiles/linux/requirements.txt"))
    compiler = [sys.executable, "-m", "piptools", "compile", "--strip-extras", "--allow-unsafe"]
    real.call(*compiler, "-o", "out.txt", "requirements.in")
    compiled = dict(line.split("==") for line in real.read("out.txt").splitlines() if "==" in line)
    assert compiled == real.pins()
    python = real.virtualenv()
    hashed = ["--require-hashes", "-r", "lockfiles/linux/requirements.txt"]
    real.pip(python, "install", "-q", "--no-compile", *hashed)
    real.pip(python, "check")
