"""Answer requests with JSON, a template and a session."""

# exercise versions: >=1.1

import os
import threading
from pathlib import Path
from urllib.request import urlopen

from exercise import run
from flask import Flask, jsonify, render_template_string, request, session, url_for
from werkzeug.serving import make_server

app = Flask(__name__)
app.secret_key = "dummy"


@app.route("/hello/<name>")
def hello(name):
    session["name"] = name
    return render_template_string(
        "<p>{{ name }} {{ link }}</p>", name=name, link=url_for("predict")
    )


@app.route("/predict", methods=["POST"])
def predict():
    return jsonify(y=2 * request.get_json()["x"], name=session["name"])


server = make_server("127.0.0.1", 0, app)
threading.Thread(target=server.serve_forever, daemon=True).start()
assert urlopen(f"http://127.0.0.1:{server.server_port}/hello/ada").read() == b"<p>ada /predict</p>"
client = app.test_client()
assert client.get("/hello/ada").status_code == 200
assert client.post("/predict", json={"x": 2}).get_json() == {"y": 4, "name": "ada"}

Path("site_app.py").write_text("import flask\napp = flask.Flask(__name__)\n")
os.environ["FLASK_APP"] = "site_app"
assert "static" in run("flask", "routes")
