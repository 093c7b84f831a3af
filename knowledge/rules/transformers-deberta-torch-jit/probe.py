"""Build a tiny random DeBERTa by its name, as a checkpoint's configuration would."""

import torch
from transformers import AutoConfig, AutoModel

sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 16}
model = AutoModel.from_config(AutoConfig.for_model("deberta-v2", intermediate_size=16, **sizes))
assert model(torch.tensor([[1, 2]])).last_hidden_state.shape == (1, 2, 16)
