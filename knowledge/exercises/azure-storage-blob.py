"""Upload, list and download blobs in a container on loopback."""

# exercise versions: >=12.6

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from azure.storage.blob import BlobServiceClient

LISTING = b"""<EnumerationResults><Blobs><Blob><Name>model.bin</Name><Properties>
<Content-Length>7</Content-Length><BlobType>BlockBlob</BlobType></Properties></Blob></Blobs>
<NextMarker/></EnumerationResults>"""
uploads = []


class Container(BaseHTTPRequestHandler):
    """The client insists on statuses and headers that `serve` does not give."""

    def reply(self, status, content, headers):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(content)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def do_PUT(self):
        uploads.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(201, b"", {})

    def do_GET(self):
        if "comp=list" in self.path:
            self.reply(200, LISTING, {"Content-Type": "application/xml"})
        else:
            headers = {"Content-Range": "bytes 0-6/7", "x-ms-blob-type": "BlockBlob"}
            self.reply(206, uploads[0], {"Content-Type": "application/octet-stream", **headers})


server = HTTPServer(("127.0.0.1", 0), Container)
threading.Thread(target=server.serve_forever, daemon=True).start()
key = {"account_name": "account", "account_key": "ZHVtbXk="}
service = BlobServiceClient(f"http://127.0.0.1:{server.server_port}/account", key, retry_total=0)
container = service.get_container_client("models")
container.upload_blob("model.bin", b"weights")
assert [(blob.name, blob.size) for blob in container.list_blobs()] == [("model.bin", 7)]
assert container.download_blob("model.bin").readall() == b"weights"
