"""Compute on tables, and store them as Parquet, Feather and CSV."""

# exercise versions: >=3
# exercise partners: numpy pandas

import pyarrow
import pyarrow.compute
import pyarrow.csv
import pyarrow.dataset
import pyarrow.feather
import pyarrow.parquet
from exercise import locked

table = pyarrow.table({"kind": list("abab"), "value": [1, 2, 3, 4]})
chosen = table.filter(pyarrow.compute.equal(table["kind"], "a"))
assert pyarrow.compute.sum(chosen["value"]).as_py() == 4
pyarrow.parquet.write_table(table, "table.parquet")
assert pyarrow.parquet.read_table("table.parquet").equals(table)
large = pyarrow.dataset.field("value") > 2
assert pyarrow.dataset.dataset("table.parquet").to_table(filter=large).num_rows == 2
pyarrow.feather.write_feather(table, "table.feather")
assert pyarrow.feather.read_table("table.feather").equals(table)
assert pyarrow.csv.read_csv(pyarrow.BufferReader(b"x\n1\n2\n")).to_pydict() == {"x": [1, 2]}

if locked("numpy"):
    import numpy

    assert pyarrow.array(numpy.arange(4)).to_numpy().sum() == 6
if locked("pandas"):
    import pandas

    frame = table.to_pandas().assign(day=pandas.date_range("2020-01-01", periods=4))
    back = pyarrow.Table.from_pandas(frame).to_pandas()
    assert back["kind"].tolist() == list("abab") and back["day"][3].day == 4
