"""Fit regressions and a time series, and summarise them."""

# exercise versions: >=0.12

import numpy as np
import pandas
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.holtwinters import ExponentialSmoothing

x, noise = np.random.RandomState(0).normal(size=(2, 100))
frame = pandas.DataFrame({"x": x, "y": 2 * x + noise, "kind": ["a", "b"] * 50})
line = sm.OLS(frame["y"], sm.add_constant(frame[["x"]])).fit()
assert abs(line.params["x"] - 2) < 0.5
assert "R-squared" in str(line.summary())
formula = smf.ols("y ~ x + C(kind)", frame).fit()
assert len(formula.predict(frame.head())) == 5
assert sm.stats.anova_lm(formula).loc["x", "PR(>F)"] < 0.01
positive = (frame["y"] > 0).astype(int)
assert sm.Logit(positive, frame[["x"]]).fit(disp=0).params["x"] > 0
assert sm.GLM(positive, frame[["x"]], family=sm.families.Binomial()).fit().params["x"] > 0

series = pandas.Series(noise, pandas.date_range("2020-01-01", periods=100))
assert len(ARIMA(series, order=(1, 0, 0)).fit().forecast(3)) == 3
assert len(ExponentialSmoothing(series, trend="add").fit().forecast(3)) == 3
assert len(sm.tsa.seasonal_decompose(series).trend) == 100
assert sm.tsa.adfuller(series)[1] < 0.05
