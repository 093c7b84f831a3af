"""Answer requests, through the test client and on loopback."""

# exercise versions: >=0.63
# exercise partners: uvicorn httpx requests python-multipart

import json
import socket
import threading
from typing import List
from urllib.request import urlopen

from exercise import extra, locked, run, version
from fastapi import Depends, FastAPI, Form
from fastapi.middleware.cors import CORSMiddleware
from pydantic import BaseModel


class Batch(BaseModel):
    values: List[float]


app = FastAPI()
app.add_middleware(CORSMiddleware, allow_origins=["*"])


@app.post("/predict", response_model=Batch)
def predict(batch: Batch, scale: int = Depends(lambda: 2)):
    return {"values": [scale * value for value in batch.values]}


@app.get("/double/{x}")
async def double(x: int):
    return {"y": 2 * x}


if locked("python-multipart"):

    @app.post("/form")
    def form(name: str = Form(...)):
        return name


assert "/predict" in app.openapi()["paths"]

if locked("httpx" if version("starlette") >= (0, 21) else "requests"):
    from fastapi.testclient import TestClient

    with TestClient(app) as client:
        assert client.post("/predict", json={"values": [1]}).json() == {"values": [2]}
        assert client.get("/double/many").status_code == 422
        if locked("python-multipart"):
            assert client.post("/form", data={"name": "ada"}).json() == "ada"
if locked("uvicorn"):
    import uvicorn

    listener = socket.socket()
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    server = uvicorn.Server(uvicorn.Config(app))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    assert json.load(urlopen(address + "/double/2", timeout=30)) == {"y": 4}
    assert b"swagger" in urlopen(address + "/docs").read()
    server.should_exit = True
    thread.join()
if extra("standard") and locked("fastapi-cli"):
    assert "dev" in run("fastapi", "--help")
