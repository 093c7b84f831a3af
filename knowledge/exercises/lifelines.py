"""Fit and compare survival models."""

# exercise versions: >=0.25

import os

os.environ["MPLBACKEND"] = "Agg"

from lifelines import CoxPHFitter, KaplanMeierFitter, WeibullFitter
from lifelines.datasets import load_rossi
from lifelines.statistics import logrank_test

data = load_rossi()
curve = KaplanMeierFitter().fit(data["week"], data["arrest"])
assert 0.7 < curve.predict(52) < 0.8
curve.plot_survival_function().figure.savefig("survival.png")
cox = CoxPHFitter().fit(data, "week", "arrest")
cox.print_summary()
assert cox.concordance_index_ > 0.6
assert cox.predict_survival_function(data.head(2)).shape[1] == 2
assert 1 < WeibullFitter().fit(data["week"], data["arrest"]).rho_ < 2
assert logrank_test(data["week"], data["week"] / 2).p_value < 0.01
