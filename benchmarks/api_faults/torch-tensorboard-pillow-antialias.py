"""Log a picture."""

import torch
from torch.utils.tensorboard import SummaryWriter

SummaryWriter("logs").add_image("noise", torch.rand(3, 8, 8), 0)
