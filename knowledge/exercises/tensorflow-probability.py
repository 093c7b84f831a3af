"""Sample from distributions and run a short Markov chain."""

# exercise versions: >=0.12
# exercise partners: tensorflow tf-keras

import os

os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
os.environ["JAX_PLATFORMS"] = os.environ["JAX_PLATFORM_NAME"] = "cpu"

from exercise import locked, requested, skip


def sample(tfp, seed):
    normal = tfp.distributions.Normal(0.0, 1.0)
    assert abs(float(normal.cdf(0.0)) - 0.5) < 1e-5
    positive = tfp.distributions.TransformedDistribution(normal, tfp.bijectors.Exp())
    assert float(positive.sample(seed=seed)) > 0
    vector = tfp.distributions.MultivariateNormalDiag([0.0, 0.0], [1.0, 1.0])
    assert vector.log_prob(vector.sample(3, seed=seed)).shape == (3,)
    kernel = tfp.mcmc.HamiltonianMonteCarlo(normal.log_prob, 0.5, 2)
    chain = tfp.mcmc.sample_chain(5, normal.mean(), kernel=kernel, trace_fn=None, seed=seed)
    assert chain.shape == (5,)


# JAX libraries depend on it without ever using its TensorFlow side.
has_tensorflow = any(locked("tensorflow" + suffix) for suffix in ("", "-cpu", "-gpu"))
if has_tensorflow and (requested("tensorflow-probability") or not locked("jaxlib")):
    import tensorflow_probability

    sample(tensorflow_probability, 1)
elif locked("jaxlib"):
    import jax
    from tensorflow_probability.substrates import jax as substrate

    sample(substrate, jax.random.PRNGKey(0))
else:
    skip()
