"""Build a configuration, which needs no framework."""

from transformers import BertConfig

assert BertConfig(hidden_size=24).hidden_size == 24
