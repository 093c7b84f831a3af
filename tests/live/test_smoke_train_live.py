"""Verification and the smoke train on the vertex-t4 stack."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from lockgen.lockfile.directory import read_lock
from lockgen.lockfile.smoke_facts import smoke_facts
from lockgen.lockfile.smoke_script import assemble
from lockgen.smoke.results import MARKER
from lockgen.system.cache import default_cache_dir
from support.live import AS_OF, real_project, verified

pytestmark = pytest.mark.xdist_group("vertex-t4")

# Each patch runs before the script's entry point, in the supervisor and in every worker.
ENTRY = 'if __name__ == "__main__":'
ONLY_TORCH = "del WORKLOADS[1:-1]\n"
IN_WORKER = 'if "--worker" in sys.argv:\n    import torch\n    '
NO_NETWORK = """
import socket
def refuse(*arguments, **options):
    os._exit(9)
socket.getaddrinfo = socket.create_connection = refuse
"""
# The throughput code's GPU branches, with the CPU doing the arithmetic.
PRETEND_T4 = """
if "--worker" in sys.argv:
    import torch, types
    BASE = TINY
    for kind in (torch.Tensor, torch.nn.Module):
        kind.to = lambda self, *arguments, **options: self
    torch.cuda.get_device_properties = lambda index: types.SimpleNamespace(total_memory=2**34)
    torch.cuda.max_memory_allocated = lambda: 2**30
    torch.cuda.synchronize = torch.cuda.reset_peak_memory_stats = lambda: None
    def find_device(run):
        torch.set_num_threads(1)
        run.device = "cuda"
        run.beat(gpu="Tesla T4", capability=75)
        run.note_device("cuda")
"""


@pytest.fixture(scope="module")
def vertex(tmp_path_factory):
    """The README's first command, on a machine that seems to have no Python 3.7."""
    folder = tmp_path_factory.mktemp("vertex")
    project = real_project(folder / "project", CUDA_VISIBLE_DEVICES="")
    nowhere = str(folder / "nowhere")
    hidden = {"PYENV_ROOT": nowhere, "UV_PYTHON_INSTALL_DIR": nowhere, "PATH": "/usr/bin:/bin"}
    # This cache shares the usual one's downloads and bytecode, but not its Pythons.
    entries = Path(os.environ.get("LOCKGEN_CACHE_DIR") or default_cache_dir(), "v1")
    entries.mkdir(parents=True, exist_ok=True)
    (folder / "cache").mkdir()
    (folder / "cache" / "v1").symlink_to(entries)
    arguments = "--target", "vertex-t4", *AS_OF, "--cache-dir", folder / "cache"
    with verified(project, *arguments, **hidden) as (result, python):
        yield SimpleNamespace(project=project, result=result, python=python)


@pytest.fixture(scope="module")
def smoke(vertex):
    project = vertex.project
    facts = smoke_facts(read_lock(project.folder / "lockfiles/vertex-t4"))

    def run(*arguments, patch="", code=0, **changes):
        source = assemble(facts | {"requested": {}} | changes)
        project.write("smoke_train.py", source.replace(ENTRY, f"{patch}\n{ENTRY}"))
        done = project.call(vertex.python, "smoke_train.py", *arguments, code=code)
        return json.loads(done.stdout.removeprefix(MARKER))

    return run


def names(result):
    return [workload["name"] for workload in result["workloads"]]


def kinds(result):
    return [failure["kind"] for failure in result["failures"]]


def test_the_headline_command_with_no_python_37_on_the_machine(vertex):
    assert "Fetching Python 3.7" in vertex.result.stderr
    evidence = vertex.project.record("vertex-t4")["evidence"]
    assert (evidence["level"], evidence["stand_ins"]) == ("trained-cpu", {"torch": "1.11.0"})
    assert evidence["python"].startswith("3.7.")


def test_without_rules_it_fails_with_the_trainers_own_error(real):
    error = real.run("--target", "vertex-t4", "--verify", "--no-rules", *AS_OF, code=1).stderr
    assert "requires `accelerate>=0.20.1`" in error
    assert "rule transformers-trainer-needs-accelerate matches" in error


def test_the_vertex_stack_learns_offline(smoke):
    result = smoke("--allow-cpu", "--ddp", patch=NO_NETWORK, requested={"tqdm": []})
    assert result["imports"] == {"tqdm": ["tqdm"]}
    assert (result["trained"], result["device"]) == (True, "cpu")
    assert result["python"].startswith("3.7.")
    assert result["packages"]["torch"] == "1.11.0"
    assert names(result) == ["torch", "tokenizer", "datasets", "trainer", "throughput", "ddp"]


def test_a_plain_loop_stands_in_for_the_trainer(smoke):
    patch = 'sys.modules["transformers.trainer"] = None'
    assert "transformers" in names(smoke("--allow-cpu", patch=patch, trainer=False))


def test_a_cpu_fallback_fails_before_any_training(smoke):
    result = smoke(code=1)
    assert (kinds(result), result["trained"]) == (["cpu-fallback"], False)


def test_a_trainer_on_xla_fails(smoke):
    patch = (
        f"{IN_WORKER}import transformers\n"
        '    transformers.TrainingArguments.device = torch.device("xla")\n'
        "    find_device = lambda run: None"
    )
    result = smoke(patch=patch, code=1, packages={"torch": "1.11.0", "transformers": "4.30.2"})
    assert (kinds(result), result["device"]) == (["xla-device"], "xla")


@pytest.mark.parametrize(
    ("damage", "kind"),
    [
        ("torch.nn.ReLU.forward = lambda self, x: x * math.nan", "nan-loss"),
        ("torch.optim.AdamW.step = lambda self: None", "loss-not-falling"),
    ],
)
def test_broken_arithmetic_fails(smoke, damage, kind):
    assert kinds(smoke("--allow-cpu", patch=IN_WORKER + damage, code=1)) == [kind]


def test_a_run_slower_than_its_baseline_fails(smoke, tmp_path):
    before = smoke("--allow-cpu", patch=ONLY_TORCH)
    before["throughput"][0]["samples_per_second"] *= 1000
    (tmp_path / "before.json").write_text(json.dumps(before))
    after = smoke("--allow-cpu", "--baseline", tmp_path / "before.json", patch=ONLY_TORCH, code=1)
    assert kinds(after) == ["slower-than-baseline"]


def test_a_cpu_that_poses_as_a_t4_misses_both_floors(smoke):
    result = smoke(patch=ONLY_TORCH + PRETEND_T4, code=1)
    assert [kind for kind in kinds(result) if kind != "mixed-precision-slow"] == ["below-floor"] * 2
    measured = [(each["precision"], each["peak_memory_mb"]) for each in result["throughput"]]
    assert measured == [("fp32", 1024), ("fp16", 1024)]
    assert kinds(smoke("--gpu", "L4", patch=ONLY_TORCH + PRETEND_T4, code=1)) == ["wrong-gpu"]


SLOW_AT_FIRST = """
if "--worker" in sys.argv:
    rates = iter([10.0, 30.0, 100.0, 300.0])
    def time_training(run, size, precision):
        speed = {"samples_per_second": next(rates), "spread": 0.0, "tflops": 99.0}
        speed.update(hardware="Tesla T4", workload="w", precision=precision)
        run.state["throughput"].append(speed)
        return {}
"""


def test_one_noisy_run_is_measured_again(smoke):
    baseline = {"hardware": "Tesla T4", "workload": "w", "precision": "fp32", "spread": 0.0}
    baselines = [baseline | {"samples_per_second": 100.0}]
    result = smoke(patch=ONLY_TORCH + PRETEND_T4 + SLOW_AT_FIRST, baselines=baselines)
    assert [each["samples_per_second"] for each in result["throughput"]] == [100, 300]
