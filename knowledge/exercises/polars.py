"""Query tables eagerly and lazily, and convert them."""

# exercise versions: >=0.13
# exercise also-for: polars-lts-cpu
# exercise partners: numpy pandas pyarrow

import polars
from exercise import locked

frame = polars.DataFrame({"kind": list("ababab"), "value": list(range(6))})
with open("table.csv", "w") as file:
    file.write("kind,value\na,1\nb,2\na,3\n")
assert polars.read_csv("table.csv").shape == (3, 2)
query = polars.scan_csv("table.csv").filter(polars.col("value") > 1)
assert query.select(polars.col("value") * 2).collect()["value"].to_list() == [4, 6]
groups = (frame.group_by if hasattr(frame, "group_by") else frame.groupby)("kind")
assert groups.agg([polars.col("value").sum()]).sort("kind").rows() == [("a", 6), ("b", 9)]
assert len(frame.join(frame, on="kind")) == 18
(frame.write_parquet if hasattr(frame, "write_parquet") else frame.to_parquet)("table.parquet")
assert polars.read_parquet("table.parquet")["value"].sum() == 15

if locked("numpy"):
    import numpy

    assert polars.Series("x", numpy.arange(4.0)).sum() == 6
    assert frame["value"].to_numpy().sum() == 15
if locked("pyarrow"):
    assert polars.from_arrow(frame.to_arrow()).rows() == frame.rows()
    if locked("pandas"):
        assert polars.from_pandas(frame.to_pandas()).rows() == frame.rows()
