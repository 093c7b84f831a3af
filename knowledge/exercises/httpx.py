"""Send requests to a server on loopback, with and without asyncio."""

# exercise versions: >=0.16

import asyncio
import json

import httpx
from exercise import extra, run, serve

address = serve(lambda method, path, body: {"path": path, "body": body.decode()})
assert httpx.get(address + "/find", params={"q": "a"}).json()["path"] == "/find?q=a"
with httpx.Client(base_url=address, timeout=30, http2=extra("http2")) as client:
    assert json.loads(client.post("/", json={"x": 1}).json()["body"]) == {"x": 1}
    assert "weights" in client.post("/", files={"model": ("model.bin", b"weights")}).text
    with client.stream("GET", "/") as response:
        assert b"path" in b"".join(response.iter_bytes())


async def fetch():
    async with httpx.AsyncClient(timeout=30) as client:
        return (await client.get(address + "/later")).json()["path"]


assert asyncio.new_event_loop().run_until_complete(fetch()) == "/later"
if extra("cli"):
    assert "/typed" in run("httpx", address + "/typed")
