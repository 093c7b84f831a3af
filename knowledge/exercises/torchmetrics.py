"""Score classifications, regressions and text."""

# exercise versions: >=0.3

import torch
import torchmetrics
from exercise import version

task = {"task": "multiclass"} if version("torchmetrics") >= (0, 11) else {}
scores = torch.tensor([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [0.6, 0.3, 0.1]])
labels = torch.tensor([0, 1, 2, 1])
kinds = {name: getattr(torchmetrics, name) for name in ("Accuracy", "Recall", "ConfusionMatrix")}
metrics = torchmetrics.MetricCollection({n: k(num_classes=3, **task) for n, k in kinds.items()})
metrics.update(scores, labels)
results = metrics.compute()
assert results["Accuracy"] == 0.75
assert results["ConfusionMatrix"].trace() == 3
metrics.reset()
assert torchmetrics.functional.auroc(scores, labels, num_classes=3, **task) > 0.9
assert torchmetrics.MeanSquaredError()(torch.ones(2), torch.zeros(2)) == 1

if version("torchmetrics") >= (0, 7):
    from torchmetrics.image import StructuralSimilarityIndexMeasure
    from torchmetrics.text import WordErrorRate

    image = torch.linspace(0, 1, 256).reshape(1, 1, 16, 16)
    assert StructuralSimilarityIndexMeasure(data_range=1.0)(image, image) > 0.99
    assert WordErrorRate()(["a cat"], ["a dog"]) == 0.5
