"""Take a gradient."""

import jax

assert float(jax.grad(lambda x: x * x)(3.0)) == 6
