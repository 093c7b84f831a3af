"""Train a linear model for two steps with the Trainer."""

import tempfile

import torch
from transformers import Trainer, TrainingArguments


class Regression(torch.nn.Linear):
    def forward(self, x, labels):
        return {"loss": (super().forward(x) - labels).pow(2).mean()}


rows = [{"x": [1.0, 2.0], "labels": [3.0]}] * 16
with tempfile.TemporaryDirectory() as out:
    args = TrainingArguments(out, max_steps=2, report_to=[], disable_tqdm=True)
    assert Trainer(Regression(2, 1), args, train_dataset=rows).train().global_step == 2
