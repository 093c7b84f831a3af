"""Fit a module that looks at its outputs after each epoch."""

import pytorch_lightning
import torch


class Model(pytorch_lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)

    def training_step(self, batch, number):
        return self.layer(batch).sum()

    def training_epoch_end(self, outputs):
        assert len(outputs) == 2

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


trainer = pytorch_lightning.Trainer(max_epochs=1, logger=False, enable_checkpointing=False)
trainer.fit(Model(), torch.utils.data.DataLoader(torch.ones(2, 1)))
