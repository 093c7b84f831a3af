"""Resize a clip."""

import numpy as np
from moviepy.editor import ImageClip

half = ImageClip(np.zeros((32, 32, 3), np.uint8)).resize(0.5)
assert half.get_frame(0).shape == (16, 16, 3)
