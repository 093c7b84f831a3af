"""Write scalars, histograms, text and images as events."""

# exercise versions: >=2.1
# exercise partners: pillow

from pathlib import Path

import numpy
from exercise import locked
from tensorboardX import SummaryWriter

with SummaryWriter("logs") as writer:
    writer.add_scalar("loss", 0.5, 1)
    writer.add_histogram("weights", numpy.arange(9.0), 1)
    writer.add_text("note", "converged", 1)
    writer.add_hparams({"rate": 0.1}, {"accuracy": 0.9})
    if locked("pillow"):
        writer.add_image("sample", numpy.zeros((3, 8, 8), dtype="float32"), 1)
events = b"".join(path.read_bytes() for path in Path("logs").rglob("events.*"))
assert all(word in events for word in (b"loss", b"weights", b"converged", b"accuracy"))
assert b"PNG" in events or not locked("pillow")
