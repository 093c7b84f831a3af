"""TensorFlow's top level and `tf.keras`, laid out as its wheels have them."""

import pytest

from support.apis import add_wheel

TOP = """import sys
from tensorflow._api.v2 import nn
from tensorflow.python.ops import {}
_API_MODULE = sys.modules[__name__].nn
_current_module = sys.modules[__name__]
__path__.append(_api_folder)
setattr(_current_module, "keras", _KerasLazyLoader(globals()))
"""


def add_tensorflow(index, version, names, *requires):
    files = {
        "tensorflow/__init__.py": TOP.format(", ".join(names)),
        "tensorflow/_api/v2/nn/__init__.py": "",
        "tensorflow/_api/v2/lite/__init__.py": "",
        "tensorflow/python/ops.py": f"{' = '.join(names)} = 1",
    }
    add_wheel(index, f"tensorflow {version}", files, *requires)


def add_keras(index, version, home, layers):
    files = {
        "keras/__init__.py": "",
        f"keras/{home}/keras/__init__.py": "from . import layers",
        f"keras/{home}/keras/layers/__init__.py": layers,
    }
    add_wheel(index, f"keras {version}", files)


@pytest.fixture(autouse=True)
def releases(index):
    add_tensorflow(index, "1.0", ["add", "Session"])
    add_tensorflow(index, "2.0", ["add"], "keras<3")
    add_tensorflow(index, "3.0", ["add"], "keras>=3")
    add_keras(index, "2.0", "api/_v2", "Dense = Local = 1")
    add_keras(index, "3.0", "_tf_keras", "Dense = 1")
    index.add("tf-keras 1.0")


def lock(project, code, requirements="tensorflow"):
    project.write("train.py", f"import tensorflow as tf\n{code}")
    return project.lock(requirements, "--no-rules").text


@pytest.mark.parametrize(
    ("code", "version", "name"),
    [
        ("tf.Session().run(1)", "1.0", "tensorflow.Session"),
        ("tf.keras.layers.Local", "2.0", "tensorflow.keras.layers.Local"),
        ("from tensorflow.keras.layers import Local", "2.0", "tensorflow.keras.layers.Local"),
        (
            "from tensorflow import keras\nkeras.layers.Local",
            "2.0",
            "tensorflow.keras.layers.Local",
        ),
    ],
)
def test_a_removed_name_holds_it(project, code, version, name):
    assert f"{name}, which" in lock(project, code)
    assert project.pins()["tensorflow"] == version
    project.run("--check")


def test_what_it_has_holds_nothing(project):
    said = lock(project, "import tensorflow.lite\ntf.add, tf.nn, tf.keras.layers.Dense, tf.typo")
    assert project.pins()["tensorflow"] == "3.0"
    assert "train.py" not in said


def test_beside_tf_keras_it_is_not_known_which_keras_is_meant(project):
    lock(project, "tf.keras.layers.Local", "tensorflow\ntf-keras")
    assert project.pins()["tensorflow"] == "3.0"


def test_a_package_is_not_judged_this_way(project, index):
    index.add("app 1.0", "tensorflow", code="import tensorflow\ndef f():\n    tensorflow.Session()")
    lock(project, "import app\napp.f()", "app")
    assert project.pins()["tensorflow"] == "3.0"
