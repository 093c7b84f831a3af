"""Log a loss."""

import os
import tempfile

from tensorboardX import SummaryWriter

with tempfile.TemporaryDirectory() as logs:
    with SummaryWriter(logs) as writer:
        writer.add_scalar("loss", 0.5, 1)
    assert os.listdir(logs)
