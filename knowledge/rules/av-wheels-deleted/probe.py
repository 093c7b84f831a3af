"""Make a frame of video."""

import av

assert av.VideoFrame(16, 16, "rgb24").reformat(format="yuv420p").width == 16
