"""Store arrays, text and attributes in an HDF5 file."""

# exercise versions: >=2.10

import h5py
import numpy

weights = numpy.arange(12, dtype="float32").reshape(3, 4)
with h5py.File("model.h5", "w") as store:
    layer = store.create_group("layer")
    layer.create_dataset("weights", data=weights, compression="gzip", maxshape=(None, 4))
    layer["weights"].resize(4, axis=0)
    layer["weights"][3] = 1
    layer.attrs["name"] = "dense"
    layer.attrs["shape"] = [3, 4]
    store["mask"] = numpy.array([True, False])
    store.create_dataset("labels", (2,), dtype=h5py.string_dtype())[0] = "cat"
with h5py.File("model.h5", "r") as store:
    assert sorted(store) == ["labels", "layer", "mask"]
    assert numpy.array(store["layer/weights"]).sum() == 70
    assert store["layer/weights"][[0, 2], 1].tolist() == [1, 9]
    assert store["layer"].attrs["name"] == "dense"
    assert store["mask"][()].tolist() == [True, False]
    assert store["labels"][0] in ("cat", b"cat")
