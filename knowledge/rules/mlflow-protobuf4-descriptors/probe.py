"""Log a metric to a local folder."""

import os

import mlflow

mlflow.set_tracking_uri("file://" + os.path.abspath("runs"))
with mlflow.start_run() as run:
    mlflow.log_metric("loss", 0.25)
assert mlflow.get_run(run.info.run_id).data.metrics == {"loss": 0.25}
