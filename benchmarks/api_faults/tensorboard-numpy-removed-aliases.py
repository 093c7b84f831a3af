"""Load the tensor helpers that tensorboard's summaries are built on."""

from tensorboard.util.tensor_util import make_tensor_proto

assert make_tensor_proto(0.5).float_val == [0.5]
