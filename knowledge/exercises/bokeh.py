"""Build charts, and write them as HTML and JSON."""

# exercise versions: >=2.0
# exercise partners: pandas

import json

import numpy as np
from bokeh.embed import file_html, json_item
from bokeh.layouts import column
from bokeh.models import ColumnDataSource, HoverTool
from bokeh.plotting import figure
from bokeh.resources import INLINE
from exercise import locked, run

data = {"x": np.arange(4.0), "y": np.arange(4) * 2}
if locked("pandas"):
    import pandas

    days = pandas.date_range("2020-01-01", periods=4)
    data = pandas.DataFrame(data).assign(day=days, kind=list("abab"))
source = ColumnDataSource(data)
curve, bars = figure(title="Loss"), figure(x_range=["a", "b"])
curve.line("x", "y", source=source, legend_label="train")
curve.scatter("x", "y", source=source)
curve.add_tools(HoverTool(tooltips=[("y", "@y")]))
bars.vbar(x=["a", "b"], top=[1, 2], width=0.5)
page = column(curve, bars)
assert "Loss" in file_html(page, INLINE, "Report")
assert "Loss" in json.dumps(json_item(page))
assert "--port" in run("bokeh", "serve", "--help")
