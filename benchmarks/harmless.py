"""Do the rules change a pin needlessly? `python benchmarks/harmless.py [--as-of DATE]`.

Each common stack is locked with and without rules. For every rule that acted, the stack is locked
without that one rule and run, with the rule's probe if the smoke train passes. It must fail.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

RULES = Path(__file__).resolve().parents[1] / "knowledge/rules"
STACKS = (
    "torch transformers datasets",
    "torch transformers datasets accelerate peft trl",
    "torch torchvision torchaudio timm",
    "torch lightning torchmetrics tensorboard",
    "torch diffusers transformers accelerate",
    "sentence-transformers datasets",
    "tensorflow keras tensorboard",
    "jax flax optax",
    "numpy pandas scipy scikit-learn xgboost lightgbm matplotlib",
    "mlflow wandb boto3 google-cloud-aiplatform",
)


def lock(stack: str, *flags: str | Path) -> tuple[dict[str, Any], str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "requirements.in").write_text("\n".join(stack.split()))
        command = [
            sys.executable,
            "-m",
            "lockgen",
            "--target",
            "linux",
            "--python",
            "3.12",
            "--json",
        ]
        done = subprocess.run(
            [*command, *sys.argv[1:], *flags], cwd=folder, capture_output=True, text=True
        )
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    errors = [line for line in done.stderr.splitlines() if line.startswith("error:")]
    return json.loads(done.stdout or "{}"), "".join(errors)[:200]


def main() -> None:
    needless = 0
    for stack in STACKS:
        ruled, plain = lock(stack)[0], lock(stack, "--no-rules")[0]
        changed = sorted({name for name, _ in ruled["pins"].items() ^ plain["pins"].items()})
        print(f"{stack}: {', '.join(changed) or 'no pin changed'}", flush=True)
        for rule in ruled["rules"] if changed else ():
            without = ("--ignore-rule", rule["id"])
            if lock(stack, *without)[0]["pins"] == ruled["pins"]:
                continue
            error = lock(stack, *without, "--verify")[1]
            probe = RULES / rule["id"] / "probe.py"
            if not error and probe.exists() and not lock(stack, "--probe", probe)[1]:
                error = lock(stack, *without, "--probe", probe)[1]
            needless += not error
            print(f"  without {rule['id']}: {error or 'NOTHING FAILS'}", flush=True)
    sys.exit(f"{needless} rules acted needlessly" if needless else 0)


if __name__ == "__main__":
    main()
