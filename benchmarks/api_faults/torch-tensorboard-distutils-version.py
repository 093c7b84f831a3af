"""Log a number."""

from torch.utils.tensorboard import SummaryWriter

SummaryWriter("logs").add_scalar("loss", 1.0, 0)
