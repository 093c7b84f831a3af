"""Set up a Lightning trainer."""

from pytorch_lightning import Trainer

assert Trainer(max_epochs=2, logger=False).max_epochs == 2
