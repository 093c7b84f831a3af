"""Prepare a model, as every accelerate script does first."""

import torch
from accelerate import Accelerator

model = Accelerator(cpu=True).prepare(torch.nn.Linear(2, 1))
assert model(torch.ones(3, 2)).shape == (3, 1)
