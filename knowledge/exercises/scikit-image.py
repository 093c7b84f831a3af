"""Filter, segment, measure and save an image."""

# exercise versions: >=0.17

import numpy as np
from skimage import (
    color,
    draw,
    exposure,
    feature,
    filters,
    io,
    measure,
    metrics,
    morphology,
    segmentation,
    transform,
    util,
)

image = np.zeros((64, 64))
image[draw.disk((20, 20), 8)] = image[draw.disk((45, 45), 8)] = 1
smooth = filters.gaussian(image, sigma=1)
labels = measure.label(morphology.dilation(smooth > filters.threshold_otsu(smooth)))
assert [round(region.centroid[0]) for region in measure.regionprops(labels)] == [20, 45]
assert feature.canny(image).any()
assert transform.resize(transform.rotate(image, 30), (32, 32)).shape == (32, 32)
assert exposure.equalize_hist(smooth).max() == 1
assert metrics.structural_similarity(image, smooth, data_range=1) > 0.5
coloured = color.label2rgb(labels, bg_label=0)
assert segmentation.slic(coloured, n_segments=9, start_label=1).max() > 1
for name in ("image.png", "image.tif"):
    io.imsave(name, util.img_as_ubyte(coloured))
    assert color.rgb2gray(io.imread(name)).shape == (64, 64)
