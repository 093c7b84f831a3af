"""Generate with a LoRA adapter, reload and merge it, and tune a prompt."""

# exercise versions: >=0.3

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import peft
import torch
from exercise import version
from transformers import AutoModelForCausalLM, GPT2Config

torch.manual_seed(0)
tokens = {"vocab_size": 16, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
config = GPT2Config(n_embd=16, n_layer=1, n_head=2, **tokens)
AutoModelForCausalLM.from_config(config).save_pretrained("base")
ids = torch.tensor([[1, 5, 6]])

lora = peft.LoraConfig(task_type="CAUSAL_LM", r=2, lora_alpha=4, lora_dropout=0.0)
model = peft.get_peft_model(AutoModelForCausalLM.from_pretrained("./base"), lora).eval()
assert model.generate(input_ids=ids, min_length=6, max_length=6).shape == (1, 6)
model.save_pretrained("adapter")
loaded = peft.PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained("./base"), "adapter")
# 0.3 refuses to merge into GPT-2.
merged = (loaded.merge_and_unload() if version("peft") >= (0, 4) else loaded).eval()
assert torch.allclose(merged(input_ids=ids).logits, model(input_ids=ids).logits, atol=1e-4)

prompt = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
model = peft.get_peft_model(AutoModelForCausalLM.from_pretrained("./base"), prompt)
model(input_ids=ids, attention_mask=torch.ones_like(ids), labels=ids).loss.backward()
assert any(each.grad is not None for each in model.parameters())
