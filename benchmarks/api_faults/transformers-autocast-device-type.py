"""Run a tiny Llama."""

import torch
from transformers import LlamaConfig, LlamaForCausalLM

config = LlamaConfig(
    vocab_size=16, hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8
)
LlamaForCausalLM(config)(input_ids=torch.randint(0, 16, (1, 4)))
