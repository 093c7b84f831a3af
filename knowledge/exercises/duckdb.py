"""Query tables, files and data frames."""

# exercise versions: >=0.3
# exercise partners: numpy pandas pyarrow

import duckdb
from exercise import locked

database = duckdb.connect("tables.duckdb")
database.execute("create table scores (kind varchar, score integer)")
database.executemany("insert into scores values (?, ?)", [["a", 1], ["b", 2], ["a", 3]])
totals = "select kind, sum(score)::integer as total from {} group by kind order by kind"
expected = [("a", 4), ("b", 2)]
assert database.execute(totals.format("scores")).fetchall() == expected
database.execute("copy scores to 'scores.parquet' (format parquet)")
assert database.execute(totals.format("'scores.parquet'")).fetchall() == expected

if locked("numpy"):
    assert database.execute("select score from scores").fetchnumpy()["score"].sum() == 6
if locked("pandas"):
    import pandas

    assert database.execute(totals.format("scores")).fetchdf()["total"].tolist() == [4, 2]
    database.register("frame", pandas.DataFrame({"kind": list("aba"), "score": [1, 2, 3]}))
    assert database.execute(totals.format("frame")).fetchall() == expected
if locked("pyarrow"):
    result = database.execute(totals.format("scores"))
    fetch = result.to_arrow_table if hasattr(result, "to_arrow_table") else result.fetch_arrow_table
    assert fetch()["total"].to_pylist() == [4, 2]
database.close()
