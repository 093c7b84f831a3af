"""Infer a mean with NUTS and with variational inference."""

# exercise versions: >=0.7

import os

os.environ["JAX_PLATFORMS"] = os.environ["JAX_PLATFORM_NAME"] = "cpu"

import jax
import numpyro
from numpyro import distributions, infer
from numpyro.infer.autoguide import AutoNormal


def model(observed=None):
    mean = numpyro.sample("mean", distributions.Normal(0.0, 5.0))
    with numpyro.plate("rows", 10):
        numpyro.sample("observed", distributions.Normal(mean, 1.0), obs=observed)


key, data = jax.random.PRNGKey(0), jax.numpy.full(10, 3.0)
chain = infer.MCMC(infer.NUTS(model), num_warmup=50, num_samples=50, progress_bar=False)
chain.run(key, data)
chain.print_summary()
assert abs(chain.get_samples()["mean"].mean() - 3) < 1
assert infer.Predictive(model, chain.get_samples())(key)["observed"].shape == (50, 10)

svi = infer.SVI(model, AutoNormal(model), numpyro.optim.Adam(0.1), infer.Trace_ELBO())
assert abs(svi.run(key, 200, data, progress_bar=False).params["mean_auto_loc"] - 3) < 1
