"""Save and load tensors."""

# exercise versions: >=0.3
# exercise needs: numpy
# exercise partners: torch

import numpy
import safetensors.numpy
from exercise import locked

safetensors.numpy.save_file({"w": numpy.ones((2, 3), "float32")}, "a.safetensors", {"by": "me"})
assert safetensors.numpy.load_file("a.safetensors")["w"].sum() == 6
with safetensors.safe_open("a.safetensors", framework="np") as file:
    assert file.metadata() == {"by": "me"}
    assert file.get_tensor("w").shape == (2, 3)

if locked("torch"):
    import safetensors.torch
    import torch

    tensors = {"w": torch.ones(2, 3), "half": torch.ones(2, dtype=torch.float16)}
    safetensors.torch.save_file(tensors, "b.safetensors")
    loaded = safetensors.torch.load_file("b.safetensors")
    assert all(loaded[name].tolist() == tensors[name].tolist() for name in tensors)
