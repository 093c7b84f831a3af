"""Put a NumPy value in a results table, with no run and no server."""

import os

os.environ["WANDB_MODE"] = "disabled"
os.environ["WANDB_ERROR_REPORTING"] = "false"

import numpy as np
import wandb

assert len(wandb.Table(columns=["loss"], data=[[np.float64(0.5)]]).data) == 1
