"""Fine-tune a tiny random BERT classifier on an in-memory dataset."""

import math
import tempfile

from datasets import Dataset
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

rows = Dataset.from_dict(
    {
        "input_ids": [[1 + i % 2] * 8 for i in range(32)],
        "labels": [i % 2 for i in range(32)],
    }
)
model = BertForSequenceClassification(
    BertConfig(
        vocab_size=16,
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
    )
)
with tempfile.TemporaryDirectory() as out:
    args = TrainingArguments(out, max_steps=4, report_to=[], disable_tqdm=True)
    result = Trainer(model=model, args=args, train_dataset=rows).train()
assert result.global_step == 4
assert math.isfinite(result.training_loss)
