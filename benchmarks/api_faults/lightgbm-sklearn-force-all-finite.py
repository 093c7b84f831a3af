"""Fit a boosted classifier on arrays."""

from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification

features, labels = make_classification(random_state=0)
assert LGBMClassifier(n_estimators=3, n_jobs=1).fit(features, labels).score(features, labels) > 0.6
