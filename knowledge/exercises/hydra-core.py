"""Run an application with a composed configuration, overrides and a sweep."""

# exercise versions: >=1.0

import sys
from pathlib import Path

from exercise import run, version

base = ", version_base=None" if version("hydra-core") >= (1, 2) else ""
Path("conf/model").mkdir(parents=True)
Path("conf/config.yaml").write_text("defaults:\n  - model: half\nsteps: 2\n")
Path("conf/model/half.yaml").write_text(
    "# @package model\n_target_: fractions.Fraction\nnumerator: 1\ndenominator: ${steps}\n"
)
Path("train.py").write_text(f"""
import hydra

@hydra.main(config_path="conf", config_name="config"{base})
def main(config):
    print("made", hydra.utils.instantiate(config.model))

main()
""")
assert "made 1/3" in run(sys.executable, "train.py", "steps=3")
output = run(sys.executable, "train.py", "--multirun", "steps=4,5")
assert "made 1/4" in output and "made 1/5" in output
