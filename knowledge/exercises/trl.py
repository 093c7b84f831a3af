"""Take supervised and preference steps on a tiny random language model."""

# exercise versions: >=0.5
# exercise partners: peft

import inspect
import json
import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["CUDA_VISIBLE_DEVICES"] = ""

import transformers
import trl
from datasets import Dataset
from exercise import locked, version

transformers.set_seed(0)
vocabulary = {token: n for n, token in enumerate(["<|endoftext|>", "\u0120", *"abcdefgh"])}
config = transformers.GPT2Config(
    vocab_size=len(vocabulary), n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
)
transformers.AutoModelForCausalLM.from_config(config).save_pretrained("base")
with open("base/vocab.json", "w") as file:
    json.dump(vocabulary, file)
with open("base/merges.txt", "w") as file:
    file.write("#version: 0.2\n")
tokenizer = transformers.AutoTokenizer.from_pretrained("./base")
tokenizer.pad_token = tokenizer.eos_token


def load():
    return transformers.AutoModelForCausalLM.from_pretrained("./base")


def train(trainer, settings, rows, **options):
    arguments = settings(
        output_dir="out",
        max_steps=2,
        per_device_train_batch_size=2,
        report_to=[],
        bf16=False,
        remove_unused_columns="text" in rows,
    )
    renamed = "processing_class" in inspect.signature(trainer.__init__).parameters
    options["processing_class" if renamed else "tokenizer"] = tokenizer
    made = trainer(model=load(), args=arguments, train_dataset=Dataset.from_dict(rows), **options)
    assert made.train().training_loss > 0


# Each trainer got a settings class of its own in 0.9.
release = version("trl")
sft = trl.SFTConfig if release >= (0, 9) else transformers.TrainingArguments
dpo = trl.DPOConfig if release >= (0, 9) else transformers.TrainingArguments
extras = {"dataset_text_field": "text"} if release < (0, 12) else {}
if locked("peft"):
    from peft import LoraConfig

    extras["peft_config"] = LoraConfig(task_type="CAUSAL_LM", r=2, lora_alpha=4, lora_dropout=0.0)
train(trl.SFTTrainer, sft, {"text": ["abc def", "bad cafe"] * 2}, **extras)
pairs = {"prompt": ["abc"] * 4, "chosen": [" def"] * 4, "rejected": [" gh"] * 4}
train(trl.DPOTrainer, dpo, pairs, ref_model=load())
