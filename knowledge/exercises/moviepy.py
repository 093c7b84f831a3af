"""Join, write, read and resize a video, with the ffmpeg of imageio-ffmpeg."""

# exercise versions: >=1.0

import numpy as np
from exercise import locked, version

is_old = version("moviepy") < (2,)
if is_old:
    import moviepy.editor as editor
else:
    import moviepy as editor

frames = [np.full((32, 32, 3), shade, np.uint8) for shade in range(0, 200, 40)]
clip = editor.ImageSequenceClip(frames, fps=5)
editor.concatenate_videoclips([clip, clip]).write_videofile("clip.mp4", fps=5, logger=None)
with editor.VideoFileClip("clip.mp4") as video:
    assert abs(video.duration - 2) < 0.5
    assert video.get_frame(0.5).shape == (32, 32, 3)
    if locked("pillow"):
        half = video.resize(0.5) if is_old else video.resized(0.5)
        assert half.get_frame(0).shape == (16, 16, 3)
