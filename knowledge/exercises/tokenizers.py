"""Load a tokenizer, encode a batch, and train another."""

# exercise versions: >=0.10

import json

import tokenizers
from exercise import version

vocabulary = {token: n for n, token in enumerate(["[UNK]", "the", "dog", "##s"])}
pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
saved = {
    "version": "1.0",
    "added_tokens": [],
    "normalizer": {"type": "Lowercase"},
    "pre_tokenizer": {"type": "Whitespace"},
    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    "model": {"type": "WordPiece", "vocab": vocabulary, **pieces},
}
with open("tokenizer.json", "w") as file:
    json.dump(saved, file)
tokenizer = tokenizers.Tokenizer.from_file("tokenizer.json")
if version("tokenizers") >= (1,):
    tokenizer = tokenizer.compile()
assert [each.ids for each in tokenizer.encode_batch(["The dogs", "cat"])] == [[1, 2, 3], [0]]
assert tokenizer.decode([1, 2, 3]) == "the dogs"

# 1.0 has no trainers.
if version("tokenizers") < (1,):
    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train_from_iterator(["the quick brown fox"] * 5, vocab_size=300, show_progress=False)
    trained.save("trained.json")
    assert tokenizers.Tokenizer.from_file("trained.json").encode("the").tokens == ["the"]
