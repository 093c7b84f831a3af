"""Take a gradient on the CPU."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"
import jax

assert float(jax.grad(lambda x: x**2)(3.0)) == 6.0
