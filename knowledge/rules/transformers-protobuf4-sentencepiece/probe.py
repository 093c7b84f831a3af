"""Train a sentencepiece model and load it as a fast tokenizer."""

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import tempfile

import sentencepiece
from transformers import T5TokenizerFast

lines = ["the quick brown fox jumps over the lazy dog", "pack my box with five dozen jugs"] * 20
with tempfile.TemporaryDirectory() as folder:
    prefix = os.path.join(folder, "pieces")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_prefix=prefix,
        vocab_size=40,
        hard_vocab_limit=False,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    tokenizer = T5TokenizerFast(vocab_file=prefix + ".model", extra_ids=0)
    ids = tokenizer("the lazy fox", add_special_tokens=False)["input_ids"]
    assert tokenizer.decode(ids) == "the lazy fox"
