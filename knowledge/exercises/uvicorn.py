"""Serve an ASGI application on loopback."""

# exercise versions: >=0.13

import socket
import threading
from urllib.request import urlopen

import uvicorn
from exercise import run


async def app(scope, receive, send):
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": scope["path"].encode()})


listener = socket.socket()
listener.bind(("127.0.0.1", 0))
listener.listen()
# It picks uvloop, httptools and websockets by itself where they are installed.
server = uvicorn.Server(uvicorn.Config(app, lifespan="off"))
thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
thread.start()
address = f"http://127.0.0.1:{listener.getsockname()[1]}"
assert urlopen(address + "/predict", timeout=30).read() == b"/predict"
server.should_exit = True
thread.join()
assert "--port" in run("uvicorn", "--help")
