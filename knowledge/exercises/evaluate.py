"""Load a metric from a local script, as it would be from the hub, and compute it."""

# exercise versions: >=0.2

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_EVALUATE_OFFLINE"] = "1"

import evaluate
import numpy

METRIC = """
import datasets
import evaluate

class Matches(evaluate.Metric):
    def _info(self):
        number = datasets.Value("int32")
        features = datasets.Features({"predictions": number, "references": number})
        return evaluate.MetricInfo(description="", citation="", features=features)

    def _compute(self, predictions, references):
        return {"matches": sum(p == r for p, r in zip(predictions, references))}
"""
with open("matches.py", "w") as file:
    file.write(METRIC)

metric = evaluate.load("./matches.py")
assert metric.compute(predictions=[0, 1, 1], references=[0, 1, 0]) == {"matches": 2}
for _ in range(2):
    metric.add_batch(predictions=numpy.array([0, 1]), references=numpy.array([0, 1]))
assert metric.compute() == {"matches": 4}
assert evaluate.combine([metric]).compute(predictions=[1], references=[1]) == {"matches": 1}
