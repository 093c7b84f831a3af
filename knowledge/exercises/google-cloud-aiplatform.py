"""Describe a job, and ask a gRPC server on loopback for a prediction."""

# exercise versions: >=1.0

from concurrent.futures import ThreadPoolExecutor

import grpc
from google.auth.credentials import AnonymousCredentials
from google.cloud import aiplatform, aiplatform_v1
from google.cloud.aiplatform_v1.services.prediction_service import transports
from google.protobuf.struct_pb2 import Value

aiplatform.init(
    project="project",
    location="us-central1",
    staging_bucket="gs://bucket",
    credentials=AnonymousCredentials(),
)
pool = {"replica_count": 2, "container_spec": {"image_uri": "trainer"}}
job = aiplatform.CustomJob(display_name="train", worker_pool_specs=[pool])
assert job.project == "project"


def predict(request, context):
    return aiplatform_v1.PredictResponse(deployed_model_id=request.endpoint)


method = grpc.unary_unary_rpc_method_handler(
    predict, aiplatform_v1.PredictRequest.deserialize, aiplatform_v1.PredictResponse.serialize
)
service = "google.cloud.aiplatform.v1.PredictionService"
handler = grpc.method_handlers_generic_handler(service, {"Predict": method})
server = grpc.server(ThreadPoolExecutor(1), [handler])
port = server.add_insecure_port("127.0.0.1:0")
server.start()
with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
    transport = transports.PredictionServiceGrpcTransport(channel=channel)
    client = aiplatform.gapic.PredictionServiceClient(transport=transport)
    reply = client.predict(endpoint="model", instances=[Value(number_value=1)], timeout=30)
assert reply.deployed_model_id == "model"
server.stop(None).wait()
