import sys

import pytest

from support.live import AS_OF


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
