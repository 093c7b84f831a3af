"""Read, write and list files on disk, in memory, in an archive and over HTTP."""

# exercise versions: >=0.8
# exercise extras: http
# exercise partners: aiohttp requests

import zipfile

import fsspec
from exercise import extra, locked, serve

with fsspec.open("data/rows.txt.gz", "wt", compression="gzip", auto_mkdir=True) as file:
    file.write("a,1")
with fsspec.open("data/rows.txt.gz", "rt", compression="infer") as file:
    assert file.read() == "a,1"
assert len(fsspec.filesystem("file").glob("data/*.gz")) == 1
fsspec.get_mapper("memory://store")["key"] = b"value"
assert dict(fsspec.get_mapper("memory://store")) == {"key": b"value"}
with zipfile.ZipFile("data.zip", "w") as archive:
    archive.writestr("inner.txt", "zipped")
with fsspec.open("zip://inner.txt::data.zip") as file:
    assert file.read() == b"zipped"

if extra("http") or (locked("aiohttp") and locked("requests")):
    address = serve(lambda method, path, body: b"served")
    assert fsspec.filesystem("http").cat(address + "/file") == b"served"
