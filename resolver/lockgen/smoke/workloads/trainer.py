"""Workload: transformers' Trainer."""

from typing import Any, List

from lockgen.smoke.results import LOCK, Json
from lockgen.smoke.run import BATCH, SEED, STEPS, Run, check_learning, expect
from lockgen.smoke.workloads.arguments import accepted
from lockgen.smoke.workloads.bert import encoded_reviews, reload_bert, tiny_bert


def accuracy(prediction: Any) -> Json:
    return {"accuracy": float((prediction.predictions.argmax(-1) == prediction.label_ids).mean())}


def new_trainer(run: Run) -> Any:
    import torch
    from transformers import PrinterCallback, Trainer, TrainingArguments

    # The Trainer picks its own device, as in a real job, except for Apple's GPU.
    apple = hasattr(torch.backends, "mps") and torch.backends.mps.is_available()
    arguments = TrainingArguments(
        output_dir="trainer",
        max_steps=STEPS,
        save_steps=STEPS // 2,
        logging_steps=1,
        learning_rate=5e-3,
        per_device_train_batch_size=BATCH,
        per_device_eval_batch_size=BATCH,
        seed=SEED,
        disable_tqdm=True,
        report_to=[],
        **accepted(TrainingArguments, logging_nan_inf_filter=False, use_cpu=apple),
    )
    run.note_device(arguments.device.type)
    rows, collator = encoded_reviews(run)
    trainer = Trainer(
        model=tiny_bert(run),
        args=arguments,
        data_collator=collator,
        train_dataset=rows,
        eval_dataset=rows,
        compute_metrics=accuracy,
    )
    trainer.remove_callback(PrinterCallback)
    return trainer


def train_with_trainer(run: Run) -> Json:
    trainer = new_trainer(run)
    trainer.train()
    run.note_device(next(trainer.model.parameters()).device.type)
    losses = [float(entry["loss"]) for entry in trainer.state.log_history if "loss" in entry]
    learned = check_learning("trainer", losses)

    if LOCK.get("resume", True):
        trainer = resumed_trainer(run)
    score = trainer.evaluate()["eval_accuracy"]
    expect(score >= 0.9, f"the trained model's accuracy is only {score:.2f}")
    reload_bert(trainer.model)
    return dict(learned, accuracy=score)


def resumed_trainer(run: Run) -> Any:
    resumed = new_trainer(run)
    passes: List[None] = []
    resumed.model.register_forward_pre_hook(lambda module, inputs: passes.append(None))
    resumed.train(resume_from_checkpoint=f"trainer/checkpoint-{STEPS // 2}")
    expect(resumed.state.global_step == STEPS, "the resumed Trainer did not reach the last step")
    expect(len(passes) < STEPS, "the Trainer started over instead of resuming")
    return resumed
