"""Load CSV, JSON and Parquet files, reshape the rows, and save them."""

# exercise versions: >=1.12
# exercise partners: torch pillow

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import datasets
import pandas
from exercise import locked, requested, version

frame = pandas.DataFrame({"text": ["a", "bb", "ccc", "dddd"], "label": [0, 1, 0, 1]})
rows = datasets.Dataset.from_pandas(frame)
os.mkdir("data")
frame.to_json("data/train.jsonl", orient="records", lines=True)
rows.to_parquet("rows.parquet")
assert len(datasets.load_dataset("parquet", data_files="rows.parquet")["train"]) == 4
frame.to_csv("rows.csv", index=False)
assert len(datasets.load_dataset("csv", data_files="rows.csv")["train"]) == 4
rows = datasets.load_dataset("json", data_files="data/train.jsonl", split="train")
rows = rows.map(lambda batch: {"x": [[len(text), 1.0] for text in batch["text"]]}, batched=True)
assert len(rows.filter(lambda row: row["label"] == 1, num_proc=2)) == 2
assert rows.shuffle(seed=0).sort("text").select([1])[0]["text"] == "bb"
assert len(datasets.concatenate_datasets([rows, rows]).to_pandas()) == 8
rows.train_test_split(test_size=1, seed=0).save_to_disk("saved")
assert len(datasets.load_from_disk("saved")["train"]) == 3
assert rows.with_format("numpy", columns=["x"])[:2]["x"].shape == (2, 2)

if version("datasets") >= (2,):
    assert len(datasets.load_dataset("data")["train"]) == 4
    stream = datasets.load_dataset("json", data_files="data/train.jsonl", streaming=True)
    assert next(iter(stream["train"]))["text"] == "a"
if locked("torch"):
    from torch.utils.data import DataLoader

    loader = DataLoader(rows.with_format("torch", columns=["x", "label"]), batch_size=4)
    assert next(iter(loader))["x"].shape == (4, 2)
if requested("pillow") and version("datasets") >= (2,):
    from PIL import Image

    Image.new("RGB", (8, 6)).save("a.png")
    pictures = datasets.Dataset.from_dict({"image": ["a.png"]})
    assert pictures.cast_column("image", datasets.Image())[0]["image"].size == (8, 6)

assert rows.to_json("rows.jsonl") > 0
