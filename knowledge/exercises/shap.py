"""Explain models' predictions, and plot the explanation."""

# exercise versions: >=0.37
# exercise partners: matplotlib xgboost lightgbm

import os

os.environ["MPLBACKEND"] = "Agg"

import numpy as np
import pandas
import shap
from exercise import locked, requested
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

X = pandas.DataFrame(np.random.RandomState(0).normal(size=(100, 3)), columns=list("abc"))
y = 3 * X["a"]


def check(values):
    assert np.abs(values).mean(axis=0).argmax() == 0


explanation = shap.TreeExplainer(RandomForestRegressor(5, random_state=0).fit(X, y))(X)
check(explanation.values)
line = LinearRegression().fit(X, y)
check(shap.LinearExplainer(line, X).shap_values(X))
check(shap.KernelExplainer(line.predict, X[:10]).shap_values(X[:3]))

if locked("matplotlib"):
    import matplotlib.pyplot as plt

    shap.summary_plot(explanation.values, X, show=False)
    plt.savefig("summary.png")
if requested("xgboost"):
    import xgboost

    booster = xgboost.train({"nthread": 1}, xgboost.DMatrix(X, y), 5)
    check(shap.TreeExplainer(booster).shap_values(X))
if requested("lightgbm"):
    import lightgbm

    booster = lightgbm.train({"objective": "regression", "num_threads": 1}, lightgbm.Dataset(X, y))
    check(shap.TreeExplainer(booster).shap_values(X))
