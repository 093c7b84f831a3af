"""Workload: a transformers tokenizer, on made-up reviews."""

import os
import random
from typing import Any, List, Tuple

from lockgen.smoke.results import Json, SmokeFailure, write_whole
from lockgen.smoke.run import ROWS, SEED, Run, expect, locked

SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = (["bad", "dull", "poor", "slow", "weak"], ["good", "fine", "great", "quick", "strong"])
VOCABULARY = SPECIAL_TOKENS + WORDS[0] + WORDS[1]


def reviews() -> Tuple[List[str], List[int]]:
    """Texts whose every word gives the label away, so that any working stack learns them."""
    chance = random.Random(SEED)
    labels = [row % 2 for row in range(ROWS)]
    return [" ".join(chance.choices(WORDS[n], k=chance.randint(5, 8))) for n in labels], labels


def load_tokenizer() -> Any:
    import transformers

    os.makedirs("vocabulary", exist_ok=True)
    write_whole("vocabulary/vocab.txt", "\n".join(VOCABULARY) + "\n")
    write_whole("vocabulary/config.json", '{"model_type": "bert"}')
    return transformers.AutoTokenizer.from_pretrained("vocabulary")


def check_tokenizer(run: Run) -> Json:
    import transformers

    if locked("torch") and not transformers.is_torch_available():
        import torch

        message = f"transformers {transformers.__version__} has disabled torch {torch.__version__}"
        raise SmokeFailure("unusable-package", message)
    tokenizer = load_tokenizer()
    tokenizer.save_pretrained("tokenizer")
    tokenizer = type(tokenizer).from_pretrained("tokenizer")
    text = reviews()[0][0]
    decoded = tokenizer.decode(tokenizer(text)["input_ids"], skip_special_tokens=True)
    expect(decoded == text, f"the tokenizer turned {text!r} into {decoded!r}")
    return {}
