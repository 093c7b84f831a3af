"""Preprocess with two workers, then load the debugger, as SageMaker does once training starts."""

import os

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

from datasets import Dataset


def measure(row):
    return {"length": len(row["text"])}


if __name__ == "__main__":
    rows = Dataset.from_dict({"text": ["a", "bb", "ccc", "dddd"]}).map(measure, num_proc=2)
    assert rows["length"] == [1, 2, 3, 4]

    from smdebug import SaveConfig, modes

    schedule = SaveConfig(save_interval=2)
    assert [step for step in range(5) if schedule.should_save_step(modes.TRAIN, step)] == [0, 2, 4]
