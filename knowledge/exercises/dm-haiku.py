"""Transform a small network, and take its gradient."""

# exercise versions: >=0.0.4
# exercise needs: jax jaxlib

import os

os.environ["JAX_PLATFORMS"] = os.environ["JAX_PLATFORM_NAME"] = "cpu"

import haiku as hk
import jax


def forward(x):
    x = hk.BatchNorm(True, True, 0.9)(hk.Conv1D(4, 3)(x), is_training=True)
    return hk.nets.MLP([4, 1])(hk.dropout(hk.next_rng_key(), 0.1, x)).sum()


keys = hk.PRNGSequence(0)
x = jax.random.normal(next(keys), (2, 4, 3))
net = hk.transform_with_state(forward)
params, state = net.init(next(keys), x)
gradients, state = jax.jit(jax.grad(net.apply, has_aux=True))(params, state, next(keys), x)
assert gradients["mlp/~/linear_1"]["b"].tolist() == [8]
