"""Augment images and their boxes."""

# exercise versions: >=0.4

import imgaug
import imgaug.augmenters as iaa
import numpy as np

imgaug.seed(0)
images = np.random.RandomState(0).randint(0, 255, (2, 32, 32, 3), dtype=np.uint8)
steps = [
    iaa.Crop(px=(0, 4)),
    iaa.Affine(rotate=(-20, 20)),
    iaa.Sometimes(0.5, iaa.GaussianBlur(sigma=1)),
    iaa.OneOf([iaa.AdditiveGaussianNoise(scale=5), iaa.Dropout(0.1)]),
    iaa.Multiply((0.8, 1.2)),
]
changed = np.asarray(iaa.Sequential(steps)(images=images))
assert changed.shape == images.shape and (changed != images).any()
boxes = imgaug.BoundingBoxesOnImage([imgaug.BoundingBox(2, 2, 10, 10)], shape=images[0].shape)
_, flipped = iaa.Fliplr(1)(image=images[0], bounding_boxes=boxes)
assert flipped.bounding_boxes[0].x1 == 22
