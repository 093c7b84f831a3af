"""Log, stop early, test and predict with a Trainer."""

# exercise versions: >=1.3
# exercise partners: tensorboard

import pytorch_lightning as pl
import torch
from exercise import locked, version
from pytorch_lightning.callbacks import EarlyStopping, LearningRateMonitor, ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger, TensorBoardLogger


class Line(pl.LightningModule):
    def __init__(self, rate=0.1):
        super().__init__()
        self.save_hyperparameters()
        self.layer = torch.nn.Linear(2, 1)

    def forward(self, batch):
        return self.layer(batch)

    def training_step(self, batch, batch_idx):
        return self(batch).pow(2).mean()

    def validation_step(self, batch, batch_idx):
        self.log("error", self(batch).pow(2).mean())

    test_step = validation_step

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=self.hparams.rate)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1)]


pl.seed_everything(0)
loader = torch.utils.data.DataLoader(torch.rand(8, 2), batch_size=4)
loggers = [CSVLogger("csv")]
if locked("tensorboard") or locked("tensorboardx"):
    loggers.append(TensorBoardLogger("board"))
best = ModelCheckpoint(dirpath="best", monitor="error")
callbacks = [best, EarlyStopping("error"), LearningRateMonitor()]
device = {"accelerator": "cpu"} if version("pytorch-lightning") >= (1, 5) else {}
trainer = pl.Trainer(max_epochs=2, logger=loggers, callbacks=callbacks, **device)
trainer.fit(Line(rate=0.05), loader, loader)
model = Line.load_from_checkpoint(best.best_model_path)
assert model.hparams.rate == 0.05
assert trainer.test(model, loader)[0]["error"] >= 0
assert len(trainer.predict(model, loader)) == 2
