import jax.numpy as jnp

assert jnp.ones(2).sum() == 2
