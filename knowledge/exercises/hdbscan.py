"""Cluster points, and place new ones."""

# exercise versions: >=0.8.26

import hdbscan
from sklearn.datasets import make_blobs

points, _ = make_blobs(120, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
model = hdbscan.HDBSCAN(min_cluster_size=15, prediction_data=True).fit(points)
assert model.labels_.max() == 2
assert model.probabilities_.max() == 1
assert sorted(hdbscan.approximate_predict(model, [[0, 0], [20, 0], [0, 20]])[0]) == [0, 1, 2]
assert hdbscan.all_points_membership_vectors(model).shape == (120, 3)
