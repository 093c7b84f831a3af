"""Store compressed, chunked arrays and read parts of them."""

# exercise versions: >=2.6

import numpy
import zarr
from exercise import version

array = zarr.open("array.zarr", mode="w", shape=(8, 8), chunks=(4, 4), dtype="f4")
array[:] = numpy.arange(64).reshape(8, 8)
array.attrs["unit"] = "metre"
array.append(numpy.ones((2, 8), dtype="f4"))
back = zarr.open("array.zarr", mode="r")
assert back.shape == (10, 8) and back.attrs["unit"] == "metre"
assert back[1, 2:6].tolist() == [10, 11, 12, 13]
assert back.oindex[[0, 9], [1]].sum() == 2

group = zarr.open_group("group.zarr", mode="w").create_group("train")
create = group.create_array if version("zarr") >= (3,) else group.create_dataset
create("labels", shape=(4,), dtype="i8")[:] = numpy.arange(4)
assert zarr.open_group("group.zarr", mode="r")["train/labels"][:].sum() == 6
zarr.save("saved.zarr", numpy.arange(4))
assert zarr.load("saved.zarr").sum() == 6
