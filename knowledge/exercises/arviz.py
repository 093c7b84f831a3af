"""Summarise, plot and store posterior draws."""

# exercise versions: >=0.11
# exercise partners: matplotlib

import os

os.environ["MPLBACKEND"] = "Agg"

import arviz as az
import numpy as np
from exercise import locked, version

draws = {"mu": np.random.RandomState(0).normal(3, 1, size=(2, 300))}
is_old = version("arviz") < (1,)
data = az.from_dict(posterior=draws) if is_old else az.from_dict({"posterior": draws})
assert abs(float(az.summary(data).loc["mu", "mean"]) - 3) < 0.3
assert float(az.rhat(data)["mu"]) < 1.1
assert float(az.ess(data)["mu"]) > 100

if locked("matplotlib"):
    import matplotlib.pyplot as plt

    az.plot_trace(data)
    plt.savefig("trace.png")
if is_old:
    data.to_netcdf("draws.nc")
    assert az.from_netcdf("draws.nc").posterior["mu"].shape == (2, 300)
