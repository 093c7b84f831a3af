"""Log, stop early, test and predict with a Trainer, and take a step with Fabric."""

# exercise versions: >=1.9
# exercise partners: tensorboard

import lightning.pytorch as pl
import torch
from exercise import locked
from lightning.fabric import Fabric
from lightning.pytorch.callbacks import EarlyStopping, LearningRateMonitor, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger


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
trainer = pl.Trainer(max_epochs=2, logger=loggers, callbacks=callbacks, accelerator="cpu")
trainer.fit(Line(rate=0.05), loader, loader)
model = Line.load_from_checkpoint(best.best_model_path)
assert model.hparams.rate == 0.05
assert trainer.test(model, loader)[0]["error"] >= 0
assert len(trainer.predict(model, loader)) == 2

fabric = Fabric(accelerator="cpu")
layer = torch.nn.Linear(2, 1)
layer, optimizer = fabric.setup(layer, torch.optim.SGD(layer.parameters(), lr=0.1))
for batch in fabric.setup_dataloaders(loader):
    fabric.backward(layer(batch).sum())
    optimizer.step()
