"""Add two tensors."""

import torch

assert (torch.ones(2) + 1).sum().item() == 4
