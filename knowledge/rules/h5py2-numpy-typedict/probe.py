"""Store weights in an HDF5 file and read them back."""

import io

import h5py

with h5py.File(io.BytesIO(), "w") as store:
    store["weights"] = [1.0, 2.0]
    assert store["weights"][:].sum() == 3
