"""Draw diagnostics of a classifier, a regression and a clustering."""

# exercise versions: >=1.3

import os

os.environ["MPLBACKEND"] = "Agg"

import matplotlib.pyplot as plt
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression
from yellowbrick.classifier import ROCAUC, ClassificationReport, ConfusionMatrix
from yellowbrick.cluster import KElbowVisualizer
from yellowbrick.regressor import ResidualsPlot

X, y = load_iris(return_X_y=True)
for kind in (ClassificationReport, ConfusionMatrix, ROCAUC, ResidualsPlot):
    model = LinearRegression() if kind is ResidualsPlot else LogisticRegression(max_iter=500)
    chart = kind(model, ax=plt.figure().gca())
    chart.fit(X, y)
    assert chart.score(X, y) > 0.8
    chart.show(outpath="chart.png")
elbow = KElbowVisualizer(KMeans(n_init=2, random_state=0), k=(2, 6), ax=plt.figure().gca())
elbow.fit(X)
elbow.show(outpath="elbow.png")
assert len(elbow.k_scores_) == 4
