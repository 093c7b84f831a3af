"""Save a tiny BERT and load it again."""

import tempfile

from transformers import BertConfig, BertModel

config = BertConfig(vocab_size=16, hidden_size=12, num_hidden_layers=1, intermediate_size=8)
with tempfile.TemporaryDirectory() as folder:
    BertModel(config).save_pretrained(folder)
    assert BertModel.from_pretrained(folder).config.hidden_size == 12
