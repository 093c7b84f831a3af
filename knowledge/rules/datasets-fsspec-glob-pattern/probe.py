"""Load a folder of data files, leaving datasets to find the splits."""

import os
import tempfile
from pathlib import Path

os.environ["HF_DATASETS_OFFLINE"] = "1"

from datasets import load_dataset

with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
    rows = Path(folder, "train.jsonl")
    rows.write_text('{"label": 0}\n{"label": 1}\n')
    assert len(load_dataset(folder, cache_dir=cache)["train"]) == 2
