"""Evaluate a normal distribution."""

import tensorflow_probability as tfp

normal = tfp.distributions.Normal(loc=0.0, scale=1.0)
assert abs(float(normal.cdf(0.0)) - 0.5) < 1e-6
