"""Build, check, save and load a model."""

# exercise versions: >=1.7

import numpy as np
import onnx
from exercise import version
from onnx import TensorProto, helper, numpy_helper, shape_inference

weights = np.arange(6, dtype=np.float32).reshape(2, 3)
graph = helper.make_graph(
    [helper.make_node("MatMul", ["x", "w"], ["h"]), helper.make_node("Relu", ["h"], ["y"])],
    "layer",
    [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 2])],
    [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 3])],
    [numpy_helper.from_array(weights, "w")],
)
onnx.save(helper.make_model(graph), "model.onnx")
model = onnx.load("model.onnx")
onnx.checker.check_model(model)
assert (numpy_helper.to_array(model.graph.initializer[0]) == weights).all()
assert shape_inference.infer_shapes(model).graph.value_info[0].name == "h"
assert helper.make_tensor("b", TensorProto.FLOAT, [2], [1.0, 2.0]).float_data[1] == 2

if version("onnx") >= (1, 13):
    from onnx.reference import ReferenceEvaluator

    result = ReferenceEvaluator(model).run(None, {"x": np.ones((1, 2), np.float32)})
    assert result[0].tolist() == [[3, 5, 7]]
