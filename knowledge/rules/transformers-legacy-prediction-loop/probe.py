"""Evaluate through Trainer.prediction_loop, as older Trainer subclasses do."""

import math
import tempfile

from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments


class OwnEvaluation(Trainer):
    def score(self):
        return self.prediction_loop(self.get_eval_dataloader(), description="Scoring")


rows = [{"input_ids": [1 + i % 2] * 8, "labels": i % 2} for i in range(16)]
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
    args = TrainingArguments(out, per_device_eval_batch_size=4, report_to=[], disable_tqdm=True)
    result = OwnEvaluation(model=model, args=args, eval_dataset=rows).score()
assert result.predictions.shape == (16, 2)
assert math.isfinite(result.metrics["eval_loss"])
