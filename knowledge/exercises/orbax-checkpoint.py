"""Save and restore a tree of arrays, directly and through a manager."""

# exercise versions: >=0.2
# exercise needs: jaxlib

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax.numpy as jnp
import numpy
import orbax.checkpoint as ocp
from exercise import version

tree = {"layer": {"kernel": jnp.ones((2, 3))}, "counts": numpy.arange(3)}
checkpointer = ocp.PyTreeCheckpointer()
checkpointer.save(os.path.abspath("single"), tree)
assert checkpointer.restore(os.path.abspath("single"))["layer"]["kernel"].sum() == 6

if version("orbax-checkpoint") >= (0, 5):
    manager = ocp.CheckpointManager(os.path.abspath("steps"))
    manager.save(1, args=ocp.args.StandardSave(tree))
    manager.wait_until_finished()
    restored = manager.restore(manager.latest_step(), args=ocp.args.StandardRestore(tree))
else:
    manager = ocp.CheckpointManager(os.path.abspath("steps"), checkpointer)
    manager.save(1, tree)
    restored = manager.restore(manager.latest_step())
assert restored["counts"].tolist() == [0, 1, 2]
