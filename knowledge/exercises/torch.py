"""Load batches, save and script a model, and log to TensorBoard."""

# exercise versions: >=1.7
# exercise partners: numpy tensorboard pillow

import os

import torch
from exercise import locked, requested, version
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
rows = TensorDataset(torch.rand(8, 3, 8, 8), torch.arange(8) % 2)
images, labels = next(iter(DataLoader(rows, batch_size=4, shuffle=True)))
layers = [torch.nn.Conv2d(3, 2, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(72, 2)]
model = torch.nn.Sequential(*layers)
optimizer = torch.optim.AdamW(model.parameters())
torch.nn.functional.cross_entropy(model(images), labels).backward()
optimizer.step()
torch.save(model.state_dict(), "model.pt")
model.load_state_dict(torch.load("model.pt"))
if version("torch") < (2, 16):
    torch.jit.save(torch.jit.script(model.eval()), "scripted.pt")
    assert torch.allclose(torch.jit.load("scripted.pt")(images), model(images), atol=1e-5)
else:
    exported = torch.export.export(model.eval(), (images,))
    assert torch.allclose(exported.module()(images), model(images), atol=1e-5)
assert abs(torch.linalg.norm(torch.ones(4)).item() - 2) < 1e-5
assert abs(torch.distributions.Normal(0.0, 1.0).cdf(torch.tensor(0.0)).item() - 0.5) < 1e-5

if locked("numpy"):
    import numpy

    assert torch.from_numpy(numpy.arange(4.0)).mul(2).numpy().sum() == 12
    batch = next(iter(DataLoader([numpy.ones(2, dtype="float32")] * 3, batch_size=3)))
    assert batch.sum() == 6
if locked("tensorboard"):
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter("runs") as writer:
        writer.add_scalar("loss", 0.5, 0)
        if requested("tensorboard"):
            writer.add_histogram("weights", layers[0].weight, 0)
            if locked("pillow"):
                writer.add_image("input", images[0], 0)
    assert os.listdir("runs")
