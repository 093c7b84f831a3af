"""Fetch a small vocabulary from loopback, and encode with it."""

# exercise versions: >=0.3

import base64

import tiktoken
from exercise import serve
from tiktoken.load import load_tiktoken_bpe

tokens = [bytes([byte]) for byte in range(256)] + [b"at", b"cat"]
table = b"".join(b"%s %d\n" % (base64.b64encode(t), rank) for rank, t in enumerate(tokens))
ranks = load_tiktoken_bpe(serve(lambda method, path, body: table) + "/small.tiktoken")
encoding = tiktoken.Encoding(
    "small", pat_str=r"\S+|\s+", mergeable_ranks=ranks, special_tokens={"<|end|>": 258}
)
assert encoding.encode("cat <|end|>", allowed_special="all") == [257, 32, 258]
assert [encoding.decode(ids) for ids in encoding.encode_batch(["a cat", "é"])] == ["a cat", "é"]
assert "cl100k_base" in tiktoken.list_encoding_names()
