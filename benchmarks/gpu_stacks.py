"""Do wheel facts leave healthy GPU stacks alone? `python benchmarks/gpu_stacks.py`.

Each stack is locked for three GPUs with a new driver, with and without them.
"""

import itertools
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

STACKS = [
    "torch torchvision torchaudio",
    "torch transformers peft bitsandbytes accelerate",
    "torch diffusers xformers",
    "torch torchcodec datasets",
    "torch lightning torchao",
    "vllm",
    "jax[cuda12] flax",
    "tensorflow[and-cuda]",
    "xgboost cupy-cuda13x",
    "torch onnxruntime-gpu sentence-transformers",
]
MACHINE = ["--target", "linux", "--python", "3.12", "--driver", "595", "--json"]


def lock(folder: Path, *flags: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "lockgen", *MACHINE, "requirements.in", *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    report: dict[str, Any] = (
        json.loads(done.stdout) if done.returncode == 0 else {"error": done.stderr}
    )
    return report


def main() -> None:
    for stack, gpu in itertools.product(STACKS, ("T4", "A100", "H100")):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "requirements.in").write_text("\n".join(stack.split()))
            plain = lock(folder, "--gpu", gpu, "-o", "plain", "--no-wheel-facts")
            ours = lock(folder, "--gpu", gpu, "-o", "ours")
        if error := plain.get("error") or ours.get("error"):
            print(f"{stack}, {gpu}: {error}", flush=True)
            continue
        moved = [
            f"{n} {v} -> {ours['pins'].get(n)}"
            for n, v in plain["pins"].items()
            if ours["pins"].get(n) != v
        ]
        print(f"{stack}, {gpu}: {', '.join(moved) or 'unchanged'}")
        for rule in ours["rules"]:
            if rule["id"].startswith("wheel-"):
                print(f"    {rule['effect']}: {rule['reason']}")
        for note in ours["notes"]:
            if "could not be checked" in note:
                print(f"    {note}", flush=True)


if __name__ == "__main__":
    main()
