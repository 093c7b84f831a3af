"""Train a saved model on preferences."""

from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import DPOConfig, DPOTrainer

DPOTrainer(
    AutoModelForCausalLM.from_pretrained("model"),
    args=DPOConfig("out", max_steps=1),
    train_dataset=Dataset.from_dict({"prompt": ["a"], "chosen": ["b"], "rejected": ["c"]}),
    tokenizer=AutoTokenizer.from_pretrained("model"),
).train()
