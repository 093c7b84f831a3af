"""Augment an image with its mask and boxes."""

# exercise versions: >=0.5

import os

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as A
import numpy as np

image = np.random.RandomState(0).randint(0, 255, (64, 64, 3), dtype=np.uint8)
steps = [
    A.Resize(48, 48),
    A.ShiftScaleRotate(p=1),
    A.RandomCrop(32, 32),
    A.RandomBrightnessContrast(p=1),
    A.HueSaturationValue(p=1),
    A.GaussNoise(p=1),
    A.OneOf([A.Blur(p=1)], p=1),
    A.CoarseDropout(p=1),
    A.Normalize(),
]
result = A.Compose(steps)(image=image, mask=np.ones((64, 64), np.uint8))
assert result["image"].shape == (32, 32, 3) and result["mask"].shape == (32, 32)
boxes = A.BboxParams(format="pascal_voc", label_fields=["labels"])
flip = A.Compose([A.HorizontalFlip(p=1)], bbox_params=boxes)
result = flip(image=image, bboxes=[[8, 8, 24, 24]], labels=[1])
assert np.allclose(result["bboxes"][0], [40, 8, 56, 24])
