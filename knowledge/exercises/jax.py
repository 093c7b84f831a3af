"""Transform functions, and use jax.numpy, jax.scipy and random numbers."""

# exercise versions: >=0.2.12
# exercise needs: jaxlib

import os

os.environ["JAX_PLATFORMS"] = os.environ["JAX_PLATFORM_NAME"] = "cpu"

import jax
import jax.numpy as jnp
import numpy
from jax.scipy import linalg, special, stats

x = jnp.asarray(numpy.arange(3.0))
assert numpy.asarray(jax.jit(jax.vmap(jax.grad(lambda v: v**2)))(x)).tolist() == [0, 2, 4]
assert jax.lax.scan(lambda total, v: (total + v, total), 0.0, x)[0] == 3
assert jax.tree_util.tree_map(jnp.sum, {"x": x})["x"] == 3
key, _ = jax.random.split(jax.random.PRNGKey(0))
assert abs(jax.random.normal(key, (1000,)).mean()) < 0.2
assert jnp.einsum("i,j->ij", x, x).reshape(-1).at[0].set(1).sum() == 10
assert jnp.allclose(jnp.linalg.solve(2 * jnp.eye(3), x), x / 2)
assert jnp.allclose(linalg.solve_triangular(jnp.eye(3), x), x)
assert jnp.allclose(jnp.exp(x - special.logsumexp(x)), jax.nn.softmax(x), atol=1e-5)
assert abs(stats.norm.cdf(0.0) - 0.5) < 1e-5
assert x.astype(jnp.bfloat16).sum() == 3
