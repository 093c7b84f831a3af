"""Track a run, search for it, and log and load a model."""

# exercise versions: >=1.13
# exercise partners: scikit-learn

import os

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import mlflow
from exercise import locked, run, version
from mlflow.tracking import MlflowClient

# The default store, which is a folder or a database according to the release.
mlflow.set_experiment("training")
with mlflow.start_run() as active:
    mlflow.log_params({"rate": 0.1})
    mlflow.log_metric("loss", 0.5, step=1)
    mlflow.log_dict({"labels": 2}, "config.json")
identity = active.info.run_id
assert mlflow.get_run(identity).data.metrics == {"loss": 0.5}
assert [each.path for each in MlflowClient().list_artifacts(identity)] == ["config.json"]
assert len(mlflow.search_runs(filter_string="metrics.loss < 1")) == 1
assert "experiments" in run("mlflow", "--help")

# `mlflow server` and the model registry keep their data this way.
database = MlflowClient("sqlite:///tracking.db")
assert database.get_experiment(database.create_experiment("stored")).name == "stored"
assert database.create_registered_model("line").name == "line"

if locked("scikit-learn"):
    import mlflow.sklearn
    import numpy
    from sklearn.linear_model import LinearRegression

    x = numpy.arange(4.0).reshape(4, 1)
    options = {"signature": mlflow.models.infer_signature(x, x[:, 0])}
    if version("mlflow") >= (1, 20):
        # This spares it loading the model in another process to find them.
        options["pip_requirements"] = ["scikit-learn"]
    with mlflow.start_run() as active:
        mlflow.sklearn.log_model(LinearRegression().fit(x, 2 * x[:, 0]), "model", **options)
    model = mlflow.pyfunc.load_model(f"runs:/{active.info.run_id}/model")
    assert round(model.predict(x)[3]) == 6
