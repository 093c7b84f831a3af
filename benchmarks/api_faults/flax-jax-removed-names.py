"""Flatten a tree of parameters."""

from flax.traverse_util import flatten_dict

assert flatten_dict({"dense": {"bias": 0}}) == {("dense", "bias"): 0}
