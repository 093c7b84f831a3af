"""Write a netCDF file and load it."""

import xarray as xr

xr.Dataset({"signal": ("step", [1.0, 2.0, 3.0])}).to_netcdf("features.nc")
assert float(xr.load_dataset("features.nc")["signal"].sum()) == 6.0
