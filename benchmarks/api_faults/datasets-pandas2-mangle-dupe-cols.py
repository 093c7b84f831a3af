"""Load a CSV file as a dataset."""

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import tempfile

from datasets import load_dataset

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "train.csv")
    with open(path, "w") as out:
        out.write("text,label\ngood,1\nbad,0\n")
    rows = load_dataset("csv", data_files=path, split="train", cache_dir=folder)
    assert rows["label"] == [1, 0]
