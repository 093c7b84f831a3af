"""Encode an upload without sending it."""

from requests_toolbelt import MultipartEncoder

assert b"resnet" in MultipartEncoder({"model": "resnet"}).to_string()
