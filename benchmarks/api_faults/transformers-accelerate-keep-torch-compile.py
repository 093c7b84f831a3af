"""Train a tiny random BERT for two steps."""

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import tempfile

import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

config = BertConfig(
    vocab_size=32, hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
)
rows = [{"input_ids": torch.randint(0, 32, (6,)), "labels": n % 2} for n in range(8)]
with tempfile.TemporaryDirectory() as folder:
    args = TrainingArguments(
        folder, max_steps=2, per_device_train_batch_size=4, report_to=[], use_cpu=True
    )
    trainer = Trainer(model=BertForSequenceClassification(config), args=args, train_dataset=rows)
    assert trainer.train().global_step == 2
