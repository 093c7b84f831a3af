"""Write and read images, an animation and a video."""

# exercise versions: >=2.8
# exercise partners: imageio-ffmpeg

import imageio
import numpy as np
from exercise import locked, version

frames = [np.full((32, 32, 3), (shade, 0, 0), np.uint8) for shade in (0, 100, 200)]
for name in ("image.png", "image.jpg"):
    imageio.imwrite(name, frames[1])
    assert abs(int(imageio.imread(name)[0, 0, 0]) - 100) < 5
imageio.mimsave("frames.gif", frames)
assert len(imageio.mimread("frames.gif")) == 3

if version("imageio") >= (2, 17):
    import imageio.v3

    assert (imageio.v3.imread("image.png") == frames[1]).all()
if locked("imageio-ffmpeg"):
    imageio.mimsave("frames.mp4", frames, fps=3)
    assert len(imageio.mimread("frames.mp4")) == 3
