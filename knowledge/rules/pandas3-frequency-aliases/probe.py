"""Make dates at the frequencies of pandas 1."""

import pandas

for frequency in "HTSMQYA":
    dates = pandas.date_range("2020", periods=3, freq=frequency)
    assert len(pandas.Series(1, dates).resample(frequency).sum()) == 3
