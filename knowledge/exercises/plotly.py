"""Build charts, and write them as HTML and JSON."""

# exercise versions: >=4.9
# exercise partners: pandas

import plotly.graph_objects as go
import plotly.io
from exercise import locked
from plotly.subplots import make_subplots

figure = make_subplots(rows=1, cols=2)
figure.add_trace(go.Scatter(x=[1, 2], y=[3, 4]), row=1, col=1)
figure.add_trace(go.Bar(x=["a", "b"], y=[1, 2]), row=1, col=2)
figure.update_layout(title="Loss", template="plotly_dark")
assert len(plotly.io.from_json(figure.to_json()).data) == 2
assert "Plotly.newPlot" in figure.to_html()

if locked("pandas"):
    import pandas
    import plotly.express as px

    days = pandas.date_range("2020-01-01", periods=4)
    frame = pandas.DataFrame({"day": days, "value": [1.0, 2, 3, 4], "kind": list("abab")})
    for draw in (px.scatter, px.line, px.bar, px.histogram):
        figure = draw(frame, x="day", y="value", color="kind")
        assert len(figure.data) == 2 and "2020-01-01" in figure.to_json()
    assert "heatmap" in px.imshow(frame[["value"]].to_numpy()).to_json()
