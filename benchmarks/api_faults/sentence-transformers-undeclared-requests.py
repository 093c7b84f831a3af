"""Compare sentences with a bag-of-words encoder."""

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from sentence_transformers import SentenceTransformer, models

model = SentenceTransformer(modules=[models.BoW(vocab=["cat", "dog", "sat", "ran"])], device="cpu")
vectors = model.encode(["cat sat", "cat ran", "dog ran"], convert_to_tensor=True)
scores = model.similarity(vectors[:1], vectors[1:])
assert torch.argmax(scores).item() == 0
