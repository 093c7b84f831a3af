"""Minimize a loss with a clipped, scheduled optimizer."""

# exercise versions: >=0.0.9

import os

os.environ["JAX_PLATFORMS"] = os.environ["JAX_PLATFORM_NAME"] = "cpu"

import jax
import jax.numpy as jnp
import optax


def loss(params):
    return optax.softmax_cross_entropy(params["logits"], jnp.eye(2)).mean()


@jax.jit
def step(params, state):
    updates, state = optimizer.update(jax.grad(loss)(params), state, params)
    return optax.apply_updates(params, updates), state


schedule = optax.cosine_decay_schedule(0.5, 20)
optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(schedule))
params = {"logits": jnp.zeros((2, 2))}
state = optimizer.init(params)
for _ in range(10):
    params, state = step(params, state)
assert loss(params) < 0.1
