"""Read a batch from a NumPy-formatted dataset."""

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from datasets import Dataset

rows = Dataset.from_dict({"x": [[1.0, 2.0], [3.0, 4.0]], "y": [0, 1]}).with_format("numpy")
batch = rows[:2]
assert batch["x"].shape == (2, 2)
assert batch["y"].tolist() == [0, 1]
