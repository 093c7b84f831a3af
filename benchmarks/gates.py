"""Do the throughput gates pass a healthy GPU, and fail a hampered one?

    python benchmarks/gates.py lockfiles/NAME/smoke_train.py --rounds 5

Run it on an idle GPU machine, with the Python that has the lock installed. It needs no lockgen.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

NEIGHBOUR = """
import torch
matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.float16)
print(flush=True)
while True:
    matrix @ matrix
"""
# Each patch goes before this line of the script, and so runs in every one of its processes.
ENTRY = 'if __name__ == "__main__":'
WITHOUT_AUTOCAST = "autocast = lambda device, precision: contextlib.ExitStack()"
THREE_TIMES_SLOWER = """
def time_windows(run, size, precision, training, real=time_windows):
    def window():
        start, losses = time.perf_counter(), training.window()
        training.wait()
        time.sleep(2 * (time.perf_counter() - start) if {} else 0)
        return losses
    return real(run, size, precision, training._replace(window=window))
"""
# Attention and AdamW as torch 1 runs them, in many small kernels.
UNFUSED = """
if "main" in sys.argv:
    import functools, torch
    for kind in ("flash", "mem_efficient", "cudnn"):
        getattr(torch.backends.cuda, f"enable_{kind}_sdp")(False)
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
    torch.optim.AdamW = functools.partial(torch.optim.AdamW, foreach=False)
"""
# The model and the precision that a card of that many GiB, and without bf16, would get.
OLDER_CARD = """
size_for = lambda memory, real=size_for: real({} * 2**30)
mixed_precisions = lambda capability, has_bf16: ["fp16"]
"""


class Condition(NamedTuple):
    variables: dict[str, str] = {}
    prefix: tuple[str, ...] = ()
    neighbours: int = 0
    patch: str = ""


CONDITIONS = {
    "healthy": Condition(),
    "one-core": Condition(prefix=("taskset", "--cpu-list", "0")),
    "tf32-forced": Condition(
        {"TORCH_ALLOW_TF32_CUBLAS_OVERRIDE": "1", "NVIDIA_TF32_OVERRIDE": "1"}
    ),
    "unfused": Condition(patch=UNFUSED),
    "as-16-gib": Condition(patch=OLDER_CARD.format(16)),
    "as-4-gib": Condition(patch=OLDER_CARD.format(4)),
    "three-times-slower": Condition(patch=THREE_TIMES_SLOWER.format(True)),
    "mixed-three-times-slower": Condition(patch=THREE_TIMES_SLOWER.format("precision != 'fp32'")),
    "launch-blocking": Condition({"CUDA_LAUNCH_BLOCKING": "1"}),
    "no-memory-cache": Condition({"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}),
    "no-autocast": Condition(patch=WITHOUT_AUTOCAST),
    "one-neighbour": Condition(neighbours=1),
    "hidden-gpu": Condition({"CUDA_VISIBLE_DEVICES": ""}),
}


@contextmanager
def neighbours(count: int) -> Iterator[None]:
    """Other processes that keep the GPU busy."""
    command = [sys.executable, "-c", NEIGHBOUR]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(count)]
    try:
        if not all(each.stdout and each.stdout.readline() for each in started):
            sys.exit("a neighbour could not use the GPU")
        yield
    finally:
        for each in started:
            each.kill()
            each.communicate()


def smoke_train(source: str, condition: Condition, options: list[str]) -> dict[str, Any]:
    with TemporaryDirectory() as folder, neighbours(condition.neighbours):
        script, output = Path(folder, "smoke_train.py"), Path(folder, "result.json")
        script.write_text(source.replace(ENTRY, f"{condition.patch}\n{ENTRY}"))
        command = [*condition.prefix, sys.executable, str(script), "--output", str(output)]
        variables = os.environ | condition.variables
        subprocess.run([*command, *options], env=variables, capture_output=True, check=False)
        return dict(json.loads(output.read_text()))


def row(name: str, result: dict[str, Any]) -> str:
    speeds = [
        f"{each['workload']} {each['precision']} {each['tflops']:.1f} TFLOP/s "
        f"(product {each.get('matmul_tflops')}, spread {each['spread']:.1%}, "
        f"{each['peak_memory_mb']} MB)"
        for each in result["throughput"]
    ]
    verdict = ", ".join(sorted({each["kind"] for each in result["failures"]})) or "passes"
    return f"{name}: {'; '.join([verdict, *speeds])}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("conditions", nargs="*", help=f"default: {', '.join(CONDITIONS)}")
    parser.add_argument("--rounds", type=int, default=5, help="of the healthy condition")
    parser.add_argument("--baseline", help="an earlier result, to try that gate too")
    parser.add_argument("--results", type=Path, help="append each whole result to this file")
    parser.add_argument("--once", action="store_true", help="do not measure again after a miss")
    arguments = parser.parse_intermixed_args()
    source = arguments.script.read_text()
    if arguments.once:
        source = source.replace(ENTRY, f"REPEATS_WHEN_SLOW = 0\n{ENTRY}")
    options = ["--baseline", arguments.baseline] if arguments.baseline else []
    for name in arguments.conditions or CONDITIONS:
        for _ in range(arguments.rounds if name == "healthy" else 1):
            result = smoke_train(source, CONDITIONS[name], options)
            print(row(name, result), flush=True)
            if arguments.results:
                with arguments.results.open("a") as file:
                    print(json.dumps({"condition": name, **result}), file=file)


if __name__ == "__main__":
    main()
