"""List, read and upload objects in a bucket on loopback."""

# exercise versions: >=1.32

from exercise import serve
from google.auth.credentials import AnonymousCredentials
from google.cloud import storage

uploads = []


def answer(method, path, body):
    if method == "POST":
        uploads.append(body)
        return {"name": "model.bin"}
    return b"a,1" if "alt=media" in path else {"items": [{"name": "rows.csv", "size": "3"}]}


place = {"api_endpoint": serve(answer)}
client = storage.Client("project", AnonymousCredentials(), client_options=place)
assert [(blob.name, blob.size) for blob in client.list_blobs("bucket")] == [("rows.csv", 3)]
bucket = client.bucket("bucket")
assert bucket.blob("rows.csv").download_as_bytes() == b"a,1"
bucket.blob("model.bin").upload_from_string(b"weights")
assert b"weights" in uploads[0]
