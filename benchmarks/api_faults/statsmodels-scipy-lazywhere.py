"""Fit a line."""

import statsmodels.api as sm

fit = sm.OLS([1.0, 3.0, 5.0], sm.add_constant([0.0, 1.0, 2.0])).fit()
assert abs(fit.params[1] - 2) < 1e-6
