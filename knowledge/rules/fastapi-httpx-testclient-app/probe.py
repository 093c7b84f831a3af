"""Call an endpoint through the test client."""

from fastapi import FastAPI
from fastapi.testclient import TestClient

app = FastAPI()


@app.get("/predict")
def predict(x: float):
    return {"y": 2 * x}


# The test client calls the app in process; no socket is opened.
assert TestClient(app).get("/predict", params={"x": 2}).json() == {"y": 4.0}
