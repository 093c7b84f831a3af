"""Add a LoRA adapter to one layer."""

import torch
from peft import LoraConfig, get_peft_model

model = get_peft_model(torch.nn.Sequential(torch.nn.Linear(4, 2)), LoraConfig(target_modules=["0"]))
assert model(torch.ones(3, 4)).shape == (3, 2)
