"""Rearrange, reduce and repeat arrays and tensors."""

# exercise versions: >=0.3
# exercise partners: numpy torch

from einops import rearrange, reduce, repeat
from exercise import locked, skip


def reshape(images):
    assert tuple(rearrange(images, "b c h w -> b (h w) c").shape) == (2, 16, 3)
    assert reduce(images, "b c h w -> b", "sum").tolist() == [48, 48]
    assert tuple(repeat(images, "b c h w -> b c (h 2) w").shape) == (2, 3, 8, 4)


if locked("numpy"):
    import numpy

    reshape(numpy.ones((2, 3, 4, 4)))
if locked("torch"):
    import torch
    from einops.layers.torch import Rearrange

    reshape(torch.ones(2, 3, 4, 4))
    assert Rearrange("b c h -> b (c h)")(torch.ones(2, 3, 4)).shape == (2, 12)
elif not locked("numpy"):
    skip()
