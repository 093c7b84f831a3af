"""Find a training image, upload data, and describe a job, against a server on loopback."""

# exercise versions: >=2.20

from pathlib import Path

import boto3
from exercise import serve, version

if version("sagemaker") >= (3,):
    from sagemaker.core import image_uris
    from sagemaker.core.helper.session_helper import Session
    from sagemaker.core.serializers import CSVSerializer
else:
    from sagemaker import Session, image_uris
    from sagemaker.serializers import CSVSerializer

received = {}


def answer(method, path, body):
    received[path] = body
    return b"" if method == "PUT" else {"TrainingJobStatus": "Completed"}


class Loopback(boto3.Session):
    """Older releases have no setting for the endpoint. Resources are built on clients too."""

    def client(self, *service, **options):
        return super().client(*service, **{**options, "endpoint_url": address})


address = serve(answer)
session = Session(Loopback("dummy", "dummy", region_name="us-east-1"))
image = image_uris.retrieve("xgboost", "us-east-1", version="1.2-1")
assert "sagemaker-xgboost" in image
Path("rows.csv").write_text(CSVSerializer().serialize([1, 2]))
data = session.upload_data("rows.csv", bucket="bucket", key_prefix="train")
assert data == "s3://bucket/train/rows.csv" and b"1,2" in received["/bucket/train/rows.csv"]

# No job is started, since that reports its use to Amazon.
if version("sagemaker") >= (3,):
    from sagemaker.train import ModelTrainer
    from sagemaker.train.configs import Compute

    assert Compute(instance_type="ml.m5.large", instance_count=2).instance_count == 2
    assert callable(ModelTrainer.train)
else:
    from sagemaker.estimator import Estimator
    from sagemaker.inputs import TrainingInput
    from sagemaker.workflow.steps import TrainingStep

    role = "arn:aws:iam::123456789012:role/training"
    estimator = Estimator(image, role, 1, "ml.m5.large", sagemaker_session=session)
    estimator.set_hyperparameters(num_round=2)
    assert estimator.hyperparameters() == {"num_round": 2}
    assert TrainingStep("train", estimator=estimator, inputs=TrainingInput(data)).name == "train"
    assert session.describe_training_job("job")["TrainingJobStatus"] == "Completed"
