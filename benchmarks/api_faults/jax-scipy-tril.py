"""Solve a small system with jax.scipy."""

import jax.numpy as jnp
from jax.scipy.linalg import solve_triangular

assert solve_triangular(jnp.eye(2), jnp.ones(2)).tolist() == [1, 1]
