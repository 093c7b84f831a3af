"""Send queries, JSON and files to a server on loopback."""

# exercise versions: >=2.20

import ssl

import requests
from exercise import serve
from requests.adapters import HTTPAdapter
from urllib3.util.retry import Retry

address = serve(lambda method, path, body: {"path": path, "body": body.decode()})
assert requests.get(address + "/find", params={"q": "a b"}).json()["path"] == "/find?q=a+b"
with requests.Session() as session:
    session.mount("http://", HTTPAdapter(max_retries=Retry(total=2)))
    assert session.post(address, json={"x": 1}, timeout=30).json()["body"] == '{"x": 1}'
    assert "weights" in session.post(address, files={"model": b"weights"}).text
    assert b"path" in b"".join(session.get(address, stream=True).iter_content(4))
    assert session.get(address, auth=("ada", "dummy")).apparent_encoding
assert ssl.create_default_context(cafile=requests.certs.where()).get_ca_certs()
