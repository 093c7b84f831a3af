"""Load a local JSON Lines file."""

import os
import tempfile
from pathlib import Path

os.environ["HF_DATASETS_OFFLINE"] = "1"

from datasets import load_dataset

with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
    rows = Path(folder, "train.jsonl")
    rows.write_text('{"label": 0}\n{"label": 1}\n')
    assert len(load_dataset("json", data_files=str(rows), cache_dir=cache)["train"]) == 2
