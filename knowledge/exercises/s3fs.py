"""List, read and write objects in a bucket on loopback."""

# exercise versions: >=0.4

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import s3fs

LISTING = b"""<ListBucketResult><IsTruncated>false</IsTruncated><KeyCount>1</KeyCount>
<Contents><Key>rows.csv</Key><Size>3</Size></Contents></ListBucketResult>"""
uploads = {}


class Bucket(BaseHTTPRequestHandler):
    # An upload waits for "100 Continue", which `serve` does not send.
    protocol_version = "HTTP/1.1"

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", '"1"')
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    def do_GET(self):
        self.reply(b"a,1" if self.path.startswith("/bucket/rows.csv") else LISTING)

    do_HEAD = do_GET

    def do_PUT(self):
        uploads[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(b"")


server = HTTPServer(("127.0.0.1", 0), Bucket)
threading.Thread(target=server.serve_forever, daemon=True).start()
place = {"endpoint_url": f"http://127.0.0.1:{server.server_port}", "region_name": "us-east-1"}
files = s3fs.S3FileSystem(key="dummy", secret="dummy", client_kwargs=place)
assert files.ls("bucket") == ["bucket/rows.csv"]
assert files.cat("bucket/rows.csv") == b"a,1"
with files.open("bucket/model.bin", "wb") as file:
    file.write(b"weights")
assert b"weights" in uploads["/bucket/model.bin"]
