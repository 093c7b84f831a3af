"""Fill a table without starting a run."""

import os

os.environ["WANDB_MODE"] = "disabled"
os.environ["WANDB_ERROR_REPORTING"] = "false"
import wandb

# A local value object only: no run is started and nothing is sent.
table = wandb.Table(columns=["step", "loss"], data=[[1, 0.5], [2, 0.25]])
assert table.get_column("loss") == [0.5, 0.25]
