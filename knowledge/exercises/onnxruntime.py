"""Run a model on the CPU, and quantize one."""

# exercise versions: >=1.8
# exercise also-for: onnxruntime-gpu
# exercise partners: onnx

import numpy as np
import onnxruntime
from exercise import requested
from onnxruntime.datasets import get_example

onnxruntime.disable_telemetry_events()


def predict(path, x):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return session.run(None, {session.get_inputs()[0].name: x})[0]


assert np.allclose(predict(get_example("sigmoid.onnx"), np.zeros((3, 4, 5), np.float32)), 0.5)

if requested("onnx"):
    import onnx
    from onnx import helper, numpy_helper
    from onnxruntime.quantization import QuantType, quantize_dynamic

    x, y = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [1, 4]) for n in "xy")
    weights = numpy_helper.from_array(np.eye(4, dtype=np.float32), "w")
    node = helper.make_node("MatMul", ["x", "w"], ["y"], name="layer")
    graph = helper.make_graph([node], "layer", [x], [y], [weights])
    # Exporters choose the versions too: onnx's defaults are often ahead of the runtime.
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, "model.onnx")
    quantize_dynamic("model.onnx", "small.onnx", weight_type=QuantType.QUInt8)
    assert np.allclose(predict("small.onnx", np.ones((1, 4), np.float32)), 1, atol=0.05)
