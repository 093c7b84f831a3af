"""Read a folder of pictures, augment them, and run an untrained classifier."""

# exercise versions: >=0.8

import os

import torch
import torchvision
from exercise import version
from PIL import Image
from torchvision import transforms

torch.manual_seed(0)
for color in ("blue", "red"):
    os.makedirs(f"pictures/{color}")
    Image.new("RGB", (48, 40), color).save(f"pictures/{color}/a.png")
steps = [
    transforms.Resize(36),
    transforms.RandomResizedCrop(32),
    transforms.RandomHorizontalFlip(),
    transforms.RandomRotation(10),
    transforms.ColorJitter(0.1, 0.1, 0.1, 0.1),
    transforms.ToTensor(),
    transforms.Normalize([0.5] * 3, [0.5] * 3),
]
folder = torchvision.datasets.ImageFolder("pictures", transforms.Compose(steps))
images, labels = next(iter(torch.utils.data.DataLoader(folder, batch_size=2)))
assert labels.tolist() == [0, 1]
assert torchvision.models.resnet18(num_classes=2).eval()(images).shape == (2, 2)
torchvision.utils.save_image(images, "grid.png")
assert transforms.ToPILImage()(torch.rand(3, 4, 4)).size == (4, 4)

# These need the compiled extension, which has to match torch.
boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]])
assert torchvision.ops.nms(boxes, torch.tensor([0.9, 0.8, 0.7]), 0.5).tolist() == [0, 2]
if version("torchvision") >= (0, 9):
    assert torchvision.io.read_image("pictures/red/a.png").shape == (3, 40, 48)
if version("torchvision") >= (0, 16):
    from torchvision.transforms import v2

    convert = v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])
    assert convert(Image.open("pictures/red/a.png"))[0].min() == 1
