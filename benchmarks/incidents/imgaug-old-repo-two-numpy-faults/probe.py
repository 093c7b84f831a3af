import imgaug.augmenters as iaa
import numpy as np

images = np.random.RandomState(0).randint(0, 255, (4, 32, 32, 3)).astype("uint8")
pipeline = iaa.Sequential(
    [iaa.Fliplr(0.5), iaa.SomeOf(2, [iaa.Add(10), iaa.GaussianBlur(1.0), iaa.Affine(rotate=10)])]
)
assert np.asarray(pipeline(images=images)).shape == images.shape
