"""Choose an ARIMA model, and forecast with it."""

# exercise versions: >=1.7

import numpy as np
import pandas
import pmdarima
from pmdarima.model_selection import train_test_split

series = pandas.Series(np.arange(60) + np.random.RandomState(0).normal(size=60))
train, test = train_test_split(series, test_size=5)
model = pmdarima.auto_arima(train, start_p=0, start_q=0, max_p=1, max_q=1, error_action="raise")
forecast, bounds = model.predict(5, return_conf_int=True)
assert np.abs(np.asarray(forecast) - np.asarray(test)).max() < 10
assert bounds.shape == (5, 2)
assert "AIC" in str(model.summary())
