"""Chart the confusion matrix of a classifier."""

import os

os.environ["MPLBACKEND"] = "Agg"

from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from yellowbrick.classifier import ConfusionMatrix

features, labels = load_iris(return_X_y=True)
chart = ConfusionMatrix(LogisticRegression(max_iter=500)).fit(features, labels)
assert chart.score(features, labels) > 0.9
