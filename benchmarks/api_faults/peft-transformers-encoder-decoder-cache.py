"""Take a LoRA gradient through a tiny random BERT."""

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from peft import LoraConfig, get_peft_model
from transformers import BertConfig, BertForSequenceClassification

config = BertConfig(
    vocab_size=32, hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
)
model = get_peft_model(
    BertForSequenceClassification(config), LoraConfig(r=2, target_modules=["query", "value"])
)
model(input_ids=torch.randint(0, 32, (2, 6)), labels=torch.tensor([0, 1])).loss.backward()
trained = [name for name, weight in model.named_parameters() if weight.grad is not None]
assert trained and all("lora_" in name for name in trained)
