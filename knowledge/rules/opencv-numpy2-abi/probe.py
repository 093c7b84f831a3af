"""Resize an image."""

import cv2
import numpy as np

assert cv2.resize(np.zeros((8, 8, 3), np.uint8), (4, 4)).shape == (4, 4, 3)
