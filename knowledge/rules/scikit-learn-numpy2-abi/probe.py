"""Score some predictions."""

from sklearn.metrics import accuracy_score

assert accuracy_score([0, 1, 1, 0], [0, 1, 0, 0]) == 0.75
