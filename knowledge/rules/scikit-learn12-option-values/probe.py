"""Fit models with the option values of earlier releases."""

from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import SGDRegressor

for model in (
    RandomForestRegressor(2, criterion="mse"),
    RandomForestRegressor(2, criterion="mae"),
    GradientBoostingRegressor(loss="ls"),
    GradientBoostingRegressor(loss="lad"),
    SGDRegressor(loss="squared_loss"),
):
    model.fit([[0], [1], [2], [3]], [0, 0, 1, 1])
