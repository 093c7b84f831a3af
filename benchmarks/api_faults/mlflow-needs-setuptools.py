"""Log a metric to a local folder."""

import pathlib
import tempfile

import mlflow

with tempfile.TemporaryDirectory() as folder:
    mlflow.set_tracking_uri((pathlib.Path(folder) / "runs").as_uri())
    with mlflow.start_run() as run:
        mlflow.log_metric("loss", 0.5)
    assert mlflow.get_run(run.info.run_id).data.metrics == {"loss": 0.5}
