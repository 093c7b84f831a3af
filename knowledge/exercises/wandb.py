"""Log metrics and a table to an offline run."""

# exercise versions: >=0.10.20
# exercise partners: numpy pandas pillow

import os

os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"
os.environ["WANDB_CONSOLE"] = "off"

import glob

import wandb
from exercise import locked, run, serve, version

os.environ["WANDB_BASE_URL"] = address = serve(lambda method, path, body: {})
# The machine's description and statistics are where it would ask a cloud about itself.
prefix = "x_" if version("wandb") >= (0, 19) else "_"
quiet = {prefix + "disable_stats": True, prefix + "disable_meta": True}
# In some releases, the defaults of these settings override the variables above.
settings = wandb.Settings(mode="offline", base_url=address, **quiet)
active = wandb.init(project="training", config={"rate": 0.1}, settings=settings)
assert active.config["rate"] == 0.1
active.log({"loss": 0.5})

if locked("numpy"):
    import numpy

    table = wandb.Table(columns=["loss"], data=[[numpy.float64(0.5)]])
    assert len(table.data) == 1
    active.log({"table": table, "weights": wandb.Histogram(numpy.arange(9.0))})
    active.log({"loss": numpy.float32(0.25)})
    if locked("pillow"):
        active.log({"image": wandb.Image(numpy.eye(8, dtype="uint8") * 255)})
if locked("pandas"):
    import pandas

    assert len(wandb.Table(dataframe=pandas.DataFrame({"loss": [0.5, 0.25]})).data) == 2
active.finish()
assert glob.glob("wandb/offline-run-*/*.wandb")
assert "sync" in run("wandb", "--help")
