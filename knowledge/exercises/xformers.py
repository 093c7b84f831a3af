"""Build an attention mask. The attention itself needs a GPU, where the smoke train runs it."""

# exercise versions: >=0.0.17

import xformers.ops

assert callable(xformers.ops.memory_efficient_attention)
mask = xformers.ops.LowerTriangularMask().materialize((2, 2))
assert mask.tolist() == [[0, float("-inf")], [0, 0]]
