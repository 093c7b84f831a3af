"""Workload: a LoRA adapter with peft."""

from lockgen.smoke.results import Json
from lockgen.smoke.run import Run
from lockgen.smoke.workloads.bert import fit_reviews, tiny_bert
from lockgen.smoke.workloads.plain_torch import expect_same_weights


def train_lora(run: Run) -> Json:
    import peft

    config = peft.LoraConfig(
        task_type="SEQ_CLS", r=4, lora_alpha=16, lora_dropout=0.0, target_modules=["query", "value"]
    )
    model = peft.get_peft_model(tiny_bert(run), config)
    learned = fit_reviews(run, model)
    model.save_pretrained("adapter")
    expect_same_weights(model, peft.PeftModel.from_pretrained(tiny_bert(run), "adapter"))
    return learned
