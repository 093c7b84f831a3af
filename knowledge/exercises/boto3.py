"""List, read and upload objects in a bucket on loopback."""

# exercise versions: >=1.14

import io

import boto3
from exercise import serve

LISTING = b"""<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>rows.csv</Key>
<LastModified>2020-01-02T00:00:00.000Z</LastModified></Contents></ListBucketResult>"""
uploads = {}


def answer(method, path, body):
    if method == "PUT":
        uploads[path] = body
        return b""
    return b"a,1" if path == "/bucket/rows.csv" else LISTING


session = boto3.Session("dummy", "dummy", region_name="us-east-1")
address = serve(answer)
bucket = session.resource("s3", endpoint_url=address).Bucket("bucket")
assert [(each.key, each.last_modified.day) for each in bucket.objects.all()] == [("rows.csv", 2)]
client = session.client("s3", endpoint_url=address)
assert client.get_object(Bucket="bucket", Key="rows.csv")["Body"].read() == b"a,1"
client.upload_fileobj(io.BytesIO(b"weights"), "bucket", "model.bin")
assert b"weights" in uploads["/bucket/model.bin"]
