"""Fine-tune a tiny random sentence encoder on pairs."""

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import tempfile

from datasets import Dataset
from sentence_transformers import (
    SentenceTransformer,
    SentenceTransformerTrainer,
    SentenceTransformerTrainingArguments,
    losses,
    models,
)
from transformers import BertConfig, BertModel, BertTokenizerFast

words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "cat", "dog", "sat", "ran"]
with tempfile.TemporaryDirectory() as folder:
    with open(os.path.join(folder, "vocab.txt"), "w") as out:
        out.write("\n".join(words))
    BertTokenizerFast(os.path.join(folder, "vocab.txt")).save_pretrained(folder)
    config = BertConfig(
        vocab_size=10,
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
    )
    BertModel(config).save_pretrained(folder)
    model = SentenceTransformer(
        modules=[models.Transformer(folder), models.Pooling(16)], device="cpu"
    )
    pairs = Dataset.from_dict(
        {"anchor": ["a cat", "a dog"] * 2, "positive": ["cat sat", "dog ran"] * 2}
    )
    args = SentenceTransformerTrainingArguments(
        folder,
        max_steps=2,
        per_device_train_batch_size=2,
        save_strategy="no",
        report_to=[],
        use_cpu=True,
    )
    trainer = SentenceTransformerTrainer(
        model=model, args=args, train_dataset=pairs, loss=losses.MultipleNegativesRankingLoss(model)
    )
    assert trainer.train().global_step == 2
