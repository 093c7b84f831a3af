"""Train a step of a Linen model and of an NNX one, and serialize the weights."""

# exercise versions: >=0.3.4
# exercise needs: jaxlib

import os

os.environ["JAX_PLATFORMS"] = os.environ["JAX_PLATFORM_NAME"] = "cpu"

import jax
import jax.numpy as jnp
import optax
from exercise import version
from flax import linen, serialization
from flax.training import train_state


class Net(linen.Module):
    @linen.compact
    def __call__(self, x):
        x = linen.relu(linen.Conv(4, (3,))(x))
        return linen.Dense(1)(linen.LayerNorm()(x))


def loss(params):
    return jnp.mean((Net().apply({"params": params}, x) - 1) ** 2)


x = jnp.arange(24.0).reshape(2, 4, 3)
params = Net().init(jax.random.PRNGKey(0), x)["params"]
state = train_state.TrainState.create(apply_fn=Net().apply, params=params, tx=optax.adam(1e-3))
state = jax.jit(lambda state: state.apply_gradients(grads=jax.grad(loss)(state.params)))(state)
restored = serialization.from_bytes(params, serialization.to_bytes(state.params))
assert loss(restored) < loss(params)

if version("flax") >= (0, 9):
    from flax import nnx

    layer = nnx.Linear(3, 1, rngs=nnx.Rngs(0))
    gradients = nnx.jit(nnx.grad(lambda model: model(x).sum()))(layer)
    assert sorted(each.shape for each in jax.tree_util.tree_leaves(gradients)) == [(1,), (3, 1)]
    assert nnx.merge(*nnx.split(layer))(x).shape == (2, 4, 1)
