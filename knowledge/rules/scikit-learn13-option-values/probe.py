"""Fit models with the option values of earlier releases."""

from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import SGDClassifier

for model in (
    SGDClassifier(loss="log"),
    GradientBoostingClassifier(loss="deviance"),
    RandomForestClassifier(2, max_features="auto"),
):
    model.fit([[0], [1], [2], [3]], [0, 0, 1, 1])
