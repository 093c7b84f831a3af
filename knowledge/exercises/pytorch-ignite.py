"""Train and evaluate with engines, and save and load a checkpoint."""

# exercise versions: >=0.4.2

import glob

import torch
from ignite.engine import Events, create_supervised_evaluator, create_supervised_trainer
from ignite.handlers import Checkpoint, ModelCheckpoint
from ignite.metrics import Accuracy, Loss

torch.manual_seed(0)
batches = [(torch.eye(2), torch.tensor([0, 1]))] * 10
model, loss = torch.nn.Linear(2, 2), torch.nn.CrossEntropyLoss()
trainer = create_supervised_trainer(model, torch.optim.SGD(model.parameters(), lr=1.0), loss)
trainer.add_event_handler(Events.EPOCH_COMPLETED, ModelCheckpoint("saved", "a"), {"model": model})
assert trainer.run(batches, max_epochs=2).iteration == 20

Checkpoint.load_objects({"model": model}, torch.load(glob.glob("saved/*")[0]))
evaluator = create_supervised_evaluator(model, {"accuracy": Accuracy(), "loss": Loss(loss)})
assert evaluator.run(batches).metrics["accuracy"] == 1
