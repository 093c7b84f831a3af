"""Train a tiny random T5 while a forward pre-hook watches it, as debuggers and profilers do."""

import math
import tempfile

from transformers import T5Config, T5ForConditionalGeneration, Trainer, TrainingArguments

model = T5ForConditionalGeneration(
    T5Config(
        vocab_size=16,
        d_model=16,
        d_kv=8,
        d_ff=32,
        num_layers=1,
        num_heads=2,
        decoder_start_token_id=0,
    )
)
calls = []
model.register_forward_pre_hook(lambda module, inputs: calls.append(module.training))

rows = [{"input_ids": [2 + i % 5] * 6, "labels": [2 + i % 5] * 3} for i in range(16)]
with tempfile.TemporaryDirectory() as out:
    args = TrainingArguments(out, max_steps=2, report_to=[], disable_tqdm=True)
    result = Trainer(model=model, args=args, train_dataset=rows).train()
assert calls == [True, True]
assert math.isfinite(result.training_loss)
