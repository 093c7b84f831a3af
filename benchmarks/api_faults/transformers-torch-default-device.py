"""Load a tiny BERT from a folder."""

import tempfile

from safetensors.torch import save_file
from transformers import BertConfig, BertModel

config = BertConfig(vocab_size=16, hidden_size=12, num_hidden_layers=1, intermediate_size=8)
with tempfile.TemporaryDirectory() as folder:
    config.save_pretrained(folder)
    save_file(BertModel(config).state_dict(), f"{folder}/model.safetensors", {"format": "pt"})
    assert BertModel.from_pretrained(folder).config.hidden_size == 12
