"""Build a dataset in memory."""

from datasets import Dataset

assert Dataset.from_dict({"label": [0, 1]})[1] == {"label": 1}
