"""Compute one metric."""

import torch
from torchmetrics import MeanSquaredError

assert MeanSquaredError()(torch.ones(2), torch.zeros(2)) == 1
