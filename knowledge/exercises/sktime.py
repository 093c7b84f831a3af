"""Forecast a monthly series, and score the forecasts."""

# exercise versions: >=0.8
# exercise partners: statsmodels

from exercise import locked
from sklearn.linear_model import LinearRegression
from sktime.datasets import load_airline
from sktime.forecasting.compose import make_reduction
from sktime.forecasting.naive import NaiveForecaster
from sktime.forecasting.trend import PolynomialTrendForecaster
from sktime.performance_metrics.forecasting import mean_absolute_percentage_error

series = load_airline()
train, test = series.iloc[:-3], series.iloc[-3:]
models = [
    NaiveForecaster(sp=12),
    PolynomialTrendForecaster(),
    make_reduction(LinearRegression(), window_length=12),
]
if locked("statsmodels"):
    from sktime.forecasting.theta import ThetaForecaster

    models.append(ThetaForecaster(sp=12))
for model in models:
    assert mean_absolute_percentage_error(test, model.fit(train).predict([1, 2, 3])) < 0.3
