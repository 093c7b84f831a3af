"""Fit a model with no penalty."""

from sklearn.linear_model import LogisticRegression

LogisticRegression(penalty="none").fit([[0], [1], [2], [3]], [0, 1, 0, 1])
