"""Read a row as tensors, with torchvision loaded."""

import torchvision
from datasets import Dataset

rows = Dataset.from_dict({"x": [[1.0, 2.0]]}).with_format("torch")
assert rows[0]["x"].sum() == 3, torchvision.__version__
