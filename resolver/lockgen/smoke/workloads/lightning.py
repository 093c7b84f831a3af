"""Workload: Lightning."""

import importlib
from typing import Any, List

from lockgen.smoke.results import Json
from lockgen.smoke.run import BATCH, STEPS, Run, check_learning, expect, locked
from lockgen.smoke.workloads.arguments import accepted
from lockgen.smoke.workloads.plain_torch import perceptron, points


def train_lightning(run: Run) -> Json:
    import torch

    package = "lightning.pytorch" if locked("lightning") else "pytorch_lightning"
    lightning: Any = importlib.import_module(package)
    losses: List[float] = []

    class Classifier(lightning.LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.layers = perceptron()

        def training_step(self, batch: Any, batch_idx: int) -> Any:
            loss = torch.nn.functional.cross_entropy(self.layers(batch[0]), batch[1])
            losses.append(loss.item())
            run.note_device(loss.device.type)
            run.beat()
            return loss

        def validation_step(self, batch: Any, batch_idx: int) -> None:
            self.log("accuracy", (self.layers(batch[0]).argmax(-1) == batch[1]).float().mean())

        def configure_optimizers(self) -> Any:
            return torch.optim.AdamW(self.parameters(), lr=5e-3)

    settings = accepted(lightning.Trainer.__init__, enable_progress_bar=False)
    settings = settings or {"progress_bar_refresh_rate": 0}
    settings.update(
        accepted(lightning.Trainer.__init__, gpus=int(run.device == "cuda"))
        or {"accelerator": run.device, "devices": 1}
    )
    loader = torch.utils.data.DataLoader(points(), BATCH)
    epochs = STEPS // len(loader)
    trainer = lightning.Trainer(max_epochs=epochs, logger=False, **settings)
    trainer.fit(Classifier(), loader, loader)
    learned = check_learning("lightning", losses)

    trainer.save_checkpoint("lightning.ckpt")
    checkpoint = accepted(trainer.fit, ckpt_path="lightning.ckpt")
    if not checkpoint:
        settings.update(resume_from_checkpoint="lightning.ckpt")
    resumed = lightning.Trainer(max_epochs=epochs + 2, logger=False, **settings)
    resumed.fit(Classifier(), loader, loader, **checkpoint)
    expect(STEPS < len(losses) < 2 * STEPS, "Lightning did not resume from its checkpoint")
    return learned
