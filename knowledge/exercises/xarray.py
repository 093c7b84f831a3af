"""Select, aggregate and store labelled arrays."""

# exercise versions: >=0.16
# exercise partners: scipy netcdf4 dask zarr matplotlib

import os

import numpy as np
import pandas
import xarray as xr
from exercise import locked, requested

os.environ["MPLBACKEND"] = "Agg"

coords = {"time": pandas.date_range("2020-01-30", periods=4), "site": [10, 20]}
data = xr.Dataset({"heat": (("time", "site"), np.arange(8.0).reshape(4, 2))}, coords)
heat = data["heat"]
assert float(heat.sel(time="2020-01-31", site=20)) == 3
assert heat.groupby("time.month").sum().sel(site=10).values.tolist() == [2, 10]
assert heat.resample(time="2D").mean().shape == (2, 2)
assert float(heat.rolling(time=2).mean()[-1, 0]) == 5
assert int(xr.concat([heat, heat.where(heat > 3)], "run").count()) == 12
assert data.to_dataframe().to_xarray()["heat"].size == 8
assert "heat" in repr(data)

if locked("scipy") or locked("netcdf4"):
    data.to_netcdf("data.nc")
    assert xr.load_dataset("data.nc").equals(data)
if requested("dask"):
    assert float(heat.chunk({"time": 2}).sum().compute()) == 28
if requested("zarr"):
    data.to_zarr("data.zarr")
    assert float(xr.open_zarr("data.zarr")["heat"].sum()) == 28
if requested("matplotlib"):
    heat.plot().figure.savefig("heat.png")
