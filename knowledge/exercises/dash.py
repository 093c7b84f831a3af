"""Serve a layout with a graph, and answer a callback."""

# exercise versions: >=2.0

import json
import threading
from urllib.request import Request, urlopen

from dash import Dash, Input, Output, dcc, html
from plotly import graph_objects
from werkzeug.serving import make_server

app = Dash(__name__)
figure = graph_objects.Figure(graph_objects.Scatter(y=[1, 2]))
app.layout = html.Div([dcc.Input(id="name"), html.P(id="answer"), dcc.Graph(figure=figure)])


@app.callback(Output("answer", "children"), Input("name", "value"))
def shout(name):
    return name.upper()


server = make_server("127.0.0.1", 0, app.server)
threading.Thread(target=server.serve_forever, daemon=True).start()
address = f"http://127.0.0.1:{server.server_port}"
assert b"react-entry-point" in urlopen(address).read()
assert b"scatter" in urlopen(address + "/_dash-layout").read()
change = {
    "output": "answer.children",
    "outputs": {"id": "answer", "property": "children"},
    "inputs": [{"id": "name", "property": "value", "value": "ada"}],
    "changedPropIds": ["name.value"],
}
headers = {"Content-Type": "application/json"}
request = Request(address + "/_dash-update-component", json.dumps(change).encode(), headers)
assert json.load(urlopen(request))["response"] == {"answer": {"children": "ADA"}}
