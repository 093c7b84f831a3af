"""Build, validate and save charts."""

# exercise versions: >=4.0
# exercise partners: pandas

import altair as alt
from exercise import locked

data = alt.Data(values=[{"kind": "a", "value": 1}, {"kind": "b", "value": 2}])
bars = alt.Chart(data).mark_bar().encode(x="kind:N", y="sum(value):Q")
page = bars | bars.mark_point().interactive()
assert len(page.to_dict()["hconcat"]) == 2
page.save("page.html")

if locked("pandas"):
    import pandas

    days = pandas.date_range("2020-01-01", periods=4)
    frame = pandas.DataFrame({"day": days, "value": [1.0, 2, 3, 4], "kind": list("abab")})
    chart = alt.Chart(frame).mark_line().encode(x="day", y="value", color="kind")
    assert chart.to_dict()["encoding"]["x"]["type"] == "temporal"
    assert "2020-01-01" in chart.to_json()
