"""Fine-tune distilgpt2 with LoRA on a few sums."""

import argparse

import torch
from datasets import Dataset
from peft import LoraConfig
from trl import SFTConfig, SFTTrainer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--max-steps", type=int, default=200)
parser.add_argument("--output", default="adapter")
options = parser.parse_args()

sums = [f"What is {a} plus {b}? It is {a + b}." for a in range(20) for b in range(20)]
trainer = SFTTrainer(
    model="distilbert/distilgpt2",
    train_dataset=Dataset.from_dict({"text": sums}),
    peft_config=LoraConfig(task_type="CAUSAL_LM", target_modules=["c_attn"], fan_in_fan_out=True),
    args=SFTConfig(
        output_dir=options.output,
        max_steps=options.max_steps,
        learning_rate=1e-3,
        bf16=torch.cuda.is_available(),
        report_to="none",
    ),
)
print(f"loss: {trainer.train().training_loss:.2f}")
trainer.save_model()
