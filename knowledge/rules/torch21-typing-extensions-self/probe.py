"""Make an optimizer."""

import torch

assert torch.optim.SGD([torch.ones(1)], lr=1).param_groups
