"""Convert scikit-learn pipelines, and run them."""

# exercise versions: >=1.8
# exercise partners: onnxruntime

from exercise import locked
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X, y = load_iris(return_X_y=True)
for model in (LogisticRegression(), RandomForestClassifier(5, random_state=0)):
    pipeline = make_pipeline(StandardScaler(), model).fit(X, y)
    inputs = [("x", FloatTensorType([None, 4]))]
    converted = convert_sklearn(pipeline, initial_types=inputs, target_opset=12)
    assert any(node.op_type.endswith("Classifier") for node in converted.graph.node)
    if locked("onnxruntime"):
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        content = converted.SerializeToString()
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        assert (session.run(None, {"x": X.astype("float32")})[0] == y).mean() > 0.9
