"""Transform volumes, segment them with a small UNet, and score the result."""

# exercise versions: >=0.6
# exercise partners: nibabel

import numpy
import torch
from exercise import locked
from monai import data, inferers, losses, metrics, networks, transforms, utils

utils.set_determinism(0)
volume = numpy.random.rand(1, 12, 12, 12).astype("float32")
keys = ["image", "label"]
steps = [
    transforms.ScaleIntensityd("image"),
    transforms.RandSpatialCropd(keys, (8, 8, 8), random_size=False),
    transforms.RandFlipd(keys, prob=1.0),
    transforms.RandAffined(keys, prob=1.0, rotate_range=0.1, mode=("bilinear", "nearest")),
    transforms.ToTensord(keys),
]
rows = [{"image": volume, "label": (volume > 0.5).astype("float32")}] * 2
batch = next(iter(data.DataLoader(data.Dataset(rows, transforms.Compose(steps)), batch_size=2)))
model = networks.nets.UNet(3, 1, 1, channels=(2, 4), strides=(2,))
losses.DiceLoss(sigmoid=True)(model(batch["image"]), batch["label"]).backward()
whole = torch.from_numpy(volume)[None]
assert inferers.sliding_window_inference(whole, (8, 8, 8), 2, model).shape == whole.shape
assert metrics.DiceMetric()(batch["label"], batch["label"]).min() > 0.99

if locked("nibabel"):
    import nibabel

    nibabel.save(nibabel.Nifti1Image(volume[0], numpy.eye(4)), "scan.nii.gz")
    assert transforms.LoadImage(image_only=True)("scan.nii.gz").shape == (12, 12, 12)
