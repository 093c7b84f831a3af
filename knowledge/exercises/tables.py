"""Store and query arrays and tables in HDF5 files."""

# exercise versions: >=3.6
# exercise partners: pandas

import numpy
import tables
from exercise import locked, run


class Score(tables.IsDescription):
    name = tables.StringCol(8, pos=0)
    value = tables.Float64Col(pos=1)


with tables.open_file("data.h5", "w", filters=tables.Filters(5, "blosc")) as store:
    store.create_carray("/", "weights", obj=numpy.arange(6.0))
    store.create_table("/", "scores", Score).append([(b"a", 1.0), (b"b", 2.0)])
    store.root.scores.attrs.unit = "points"
with tables.open_file("data.h5") as store:
    assert store.root.weights[2:].sum() == 14
    assert [row["name"] for row in store.root.scores.where("value > 1")] == [b"b"]
    assert store.root.scores.attrs.unit == "points"
assert "scores" in run("ptdump", "data.h5")

if locked("pandas"):
    import pandas

    frame = pandas.DataFrame({"kind": list("aba"), "value": [1, 2, 3]})
    frame.to_hdf("frames.h5", key="fixed")
    frame.to_hdf("frames.h5", key="rows", format="table", data_columns=True)
    assert pandas.read_hdf("frames.h5", "fixed")["kind"].tolist() == list("aba")
    assert len(pandas.read_hdf("frames.h5", "rows", where="value > 1")) == 2
