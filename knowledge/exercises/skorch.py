"""Fit a network as a scikit-learn estimator, in a pipeline and a search."""

# exercise versions: >=0.10
# exercise needs: torch

import numpy
import torch
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from skorch import NeuralNetClassifier
from skorch.callbacks import EpochScoring

torch.manual_seed(0)
x = numpy.random.RandomState(0).randn(60, 2).astype("float32")
y = (x[:, 0] > 0).astype("int64")
module = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Softmax(dim=-1))
net = NeuralNetClassifier(module, max_epochs=2, callbacks=[EpochScoring("f1")])
assert net.fit(x, y).predict_proba(x).shape == (60, 2)
net.save_params(f_params="net.pt")
net.load_params(f_params="net.pt")

pipeline = Pipeline([("scale", StandardScaler()), ("net", net)])
search = GridSearchCV(
    pipeline, {"net__lr": [0.1, 0.2]}, cv=2, scoring="accuracy", error_score="raise"
)
assert search.fit(x, y).predict(x).shape == (60,)
