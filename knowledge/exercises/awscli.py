"""Configure the command line, and list and copy objects in a bucket on loopback."""

# exercise versions: >=1.18

import os

os.environ["AWS_ACCESS_KEY_ID"] = os.environ["AWS_SECRET_ACCESS_KEY"] = "dummy"

from pathlib import Path

from awscli.customizations.cloudformation.yamlhelper import yaml_parse
from exercise import run, serve

LISTING = b"""<ListBucketResult><IsTruncated>false</IsTruncated>
<Contents><Key>rows.csv</Key><Size>3</Size><LastModified>2020-01-02T00:00:00.000Z</LastModified>
</Contents></ListBucketResult>"""
uploads = {}


def answer(method, path, body):
    if method == "PUT":
        uploads[path] = body
        return b""
    return LISTING


run("aws", "configure", "set", "region", "us-east-1")
aws = ["aws", "--endpoint-url", serve(answer)]
assert "rows.csv" in run(*aws, "s3", "ls", "s3://bucket")
Path("model.bin").write_bytes(b"weights")
run(*aws, "s3", "cp", "model.bin", "s3://bucket/model.bin")
assert b"weights" in uploads["/bucket/model.bin"]
assert yaml_parse("Role: !Ref Training") == {"Role": {"Ref": "Training"}}
