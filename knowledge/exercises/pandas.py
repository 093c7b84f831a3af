"""Read, reshape and write tables."""

# exercise versions: >=0.25
# exercise partners: pyarrow openpyxl sqlalchemy matplotlib

import numpy
import pandas
from exercise import locked, requested

days = pandas.date_range("2020-01-01", periods=6)
frame = pandas.DataFrame({"day": days, "kind": list("ababab"), "value": numpy.arange(6.0)})
frame.to_csv("table.csv", index=False)
table = pandas.read_csv("table.csv", parse_dates=["day"])
assert table.groupby("kind")["value"].sum().to_dict() == {"a": 6, "b": 9}
assert len(table.merge(table, on="kind")) == 18
assert table.set_index("day")["value"].rolling(2).mean().iloc[-1] == 4.5
assert table["kind"].str.upper().tolist()[:2] == ["A", "B"]
assert table["day"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")[0].hour == 9
assert table["value"].to_numpy().sum() == 15

if locked("pyarrow"):
    table.to_parquet("table.parquet")
    assert pandas.read_parquet("table.parquet")["value"].sum() == 15
if requested("openpyxl"):
    table.to_excel("table.xlsx")
    assert pandas.read_excel("table.xlsx")["value"].sum() == 15
if requested("sqlalchemy"):
    import sqlalchemy

    engine = sqlalchemy.create_engine("sqlite:///table.db")
    table.to_sql("rows", engine)
    assert pandas.read_sql("select value from rows", engine)["value"].sum() == 15
if requested("matplotlib"):
    assert len(table.plot(x="day", y="value").lines) == 1
