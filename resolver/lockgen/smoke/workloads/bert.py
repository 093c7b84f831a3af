"""Workload: a tiny BERT in a plain training loop."""

from typing import Any, Tuple

from lockgen.smoke.results import Json
from lockgen.smoke.run import BATCH, SEED, Run
from lockgen.smoke.workloads.plain_torch import expect_same_weights, fit
from lockgen.smoke.workloads.tokenizer import VOCABULARY, load_tokenizer, reviews


def encoded_reviews(run: Run) -> Tuple[Any, Any]:
    """The rows, and the collator that pads them into batches."""
    import transformers

    tokenizer = load_tokenizer()
    rows = run.dataset
    if rows is None:
        rows = [dict(tokenizer(text), labels=label) for text, label in zip(*reviews())]
    return rows, transformers.DataCollatorWithPadding(tokenizer)


def tiny_bert(run: Run) -> Any:
    import torch
    import transformers

    torch.manual_seed(SEED)
    config = transformers.BertConfig(
        vocab_size=len(VOCABULARY),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=16,
        # BERT's own 0.02 suits a wide model; a narrow one would idle for its first steps.
        initializer_range=0.1,
    )
    model = transformers.BertForSequenceClassification(config)
    # Profilers and debuggers add such a hook. This one feeds the watchdog.
    model.register_forward_pre_hook(lambda module, inputs: run.beat())
    return model


def fit_reviews(run: Run, model: Any) -> Json:
    import torch

    rows, collator = encoded_reviews(run)
    loader = torch.utils.data.DataLoader(rows, BATCH, collate_fn=collator)
    batches = [{name: part.to(run.device) for name, part in batch.items()} for batch in loader]
    return fit(run, model.to(run.device), batches, lambda batch: model(**batch)[0])


def reload_bert(model: Any) -> None:
    import transformers

    model.save_pretrained("bert")
    loaded = transformers.AutoModelForSequenceClassification.from_pretrained("bert")
    expect_same_weights(model, loaded)


def train_without_trainer(run: Run) -> Json:
    model = tiny_bert(run)
    learned = fit_reviews(run, model)
    reload_bert(model)
    return learned
