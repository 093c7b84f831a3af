"""Workload: reading and mapping with datasets."""

import csv
import os
from typing import Any

from lockgen.smoke.results import Json
from lockgen.smoke.run import ROWS, Run, expect, locked
from lockgen.smoke.workloads.tokenizer import VOCABULARY, load_tokenizer, reviews


def encode(batch: Any, tokenizer: Any) -> Any:
    if tokenizer is None:
        return {"input_ids": [list(map(VOCABULARY.index, text.split())) for text in batch["text"]]}
    return dict(tokenizer(batch["text"]))


def prepare_dataset(run: Run) -> Json:
    import datasets

    texts, labels = reviews()
    if hasattr(datasets.Dataset, "from_csv"):
        with open("reviews.csv", "w", newline="") as file:
            csv.writer(file).writerows([("text", "labels"), *zip(texts, labels)])
        dataset = datasets.Dataset.from_csv(os.path.abspath("reviews.csv"))
    else:  # The first releases download their CSV reader.
        dataset = datasets.Dataset.from_dict({"text": texts, "labels": labels})
    run.beat()
    passed = [workload["name"] for workload in run.state["workloads"]]
    tokenizer = load_tokenizer() if "tokenizer" in passed else None
    dataset = dataset.map(
        encode,
        fn_kwargs={"tokenizer": tokenizer},
        batched=True,
        num_proc=2,
        remove_columns=["text"],
    )
    for kind in ["numpy", "torch"] if locked("torch") else ["numpy"]:
        with dataset.formatted_as(kind, columns=["labels"]):
            expect(dataset[:ROWS]["labels"].tolist() == labels, f"{kind} formatting changed rows")
    run.dataset = dataset
    return {"rows": len(dataset)}
