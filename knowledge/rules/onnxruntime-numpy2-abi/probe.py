"""Run the sample model that comes with onnxruntime."""

import numpy as np
import onnxruntime
from onnxruntime.datasets import get_example

model = get_example("sigmoid.onnx")
session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
assert np.allclose(session.run(None, {"x": np.zeros((3, 4, 5), np.float32)})[0], 0.5)
