"""Define tasks and search spaces, which is as far as Ray goes without a cluster."""

# exercise versions: >=1.6
# exercise partners: numpy

import ray
from exercise import extra, locked, run, version
from ray import cloudpickle


# A cluster would look for the machine's outside address, so nothing is submitted.
@ray.remote(num_cpus=1)
def double(x):
    return 2 * x


@ray.remote
class Counter:
    def count(self):
        return 1


assert callable(double.options(num_cpus=2).remote) and callable(Counter.remote)
assert cloudpickle.loads(cloudpickle.dumps(lambda x: 2 * x))(2) == 4
assert "start" in run("ray", "--help")
assert "--head" in run("ray", "start", "--help")

if version("ray") >= (1, 12):
    from ray.runtime_env import RuntimeEnv

    assert RuntimeEnv(env_vars={"SEED": "1"}).env_vars() == {"SEED": "1"}
if locked("numpy"):
    import numpy

    assert cloudpickle.loads(cloudpickle.dumps(numpy.arange(4))).sum() == 6
if extra("default") and version("ray") >= (2,):
    from ray.job_submission import JobStatus

    assert JobStatus.SUCCEEDED.is_terminal()
    assert "submit" in run("ray", "job", "--help")
if extra("tune"):
    from ray import tune
    from ray.tune.schedulers import ASHAScheduler

    assert 1e-4 <= tune.loguniform(1e-4, 1e-1).sample() <= 1e-1
    assert tune.choice(["a"]).sample() == "a"
    assert ASHAScheduler(metric="loss", mode="min").metric == "loss"
if extra("train") and version("ray") >= (2, 7):
    from ray.train import Checkpoint, ScalingConfig

    assert ScalingConfig(num_workers=2).num_workers == 2
    assert Checkpoint.from_directory(".").path
if extra("data") and version("ray") >= (2,):
    import pandas
    import pyarrow
    from ray.data.block import BlockAccessor

    assert BlockAccessor.for_block(pyarrow.table({"x": [1, 2]})).to_pandas()["x"].sum() == 3
    assert BlockAccessor.for_block(pandas.DataFrame({"x": [1, 2]})).to_arrow().num_rows == 2
if extra("serve"):
    from ray import serve

    @serve.deployment(name="model", num_replicas=2)
    def model(request):
        return "cat"

    assert model.num_replicas == 2
