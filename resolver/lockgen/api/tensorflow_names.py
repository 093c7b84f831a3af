"""TensorFlow's top level, which hands its globals to lazy loaders and so seems to have any name.

Only the project's code is judged this way. Packages keep many branches for TensorFlow 1.
"""

import re

from lockgen.api.distribution import Module
from lockgen.api.doubts import text_of
from lockgen.api.environment import Environment
from lockgen.api.report import Kind, Lack

_PATH = re.compile(r"tensorflow:?\.(\w+)(.*)")
# Where Keras 3 and Keras 2 keep what TensorFlow serves as `tf.keras`.
_KERAS = ("keras._tf_keras.keras", "keras.api._v2.keras")
# Releases 1.15 to 2.1 take all their names from it.
_CORE = "tensorflow_core"


def real_path(environment: Environment, path: str) -> str | None:
    """Where the files have what TensorFlow serves under this path, if that is elsewhere."""
    if not (parts := _PATH.fullmatch(path)):
        return None
    name, rest = parts.groups()
    if name != "keras":
        return path.replace("tensorflow", _CORE, 1) if _core(environment) else None
    # With tf-keras installed, an environment variable decides which Keras it is.
    homes = () if "tf-keras" in environment.packages else _KERAS
    home = next(filter(environment.module, homes), None)
    return home and f"{home}{'' if ':' in rest else ':'}{rest}"


def as_written(subject: str) -> str:
    return re.sub(f"^(?:{'|'.join(_KERAS)})", "tensorflow.keras", subject)


def lack_at_the_top(environment: Environment, path: str) -> Lack | None:
    """Its generated `__init__.py` spells out every name that is not a folder's."""
    parts = _PATH.fullmatch(path)
    top = parts and environment.module("tensorflow")
    if not (parts and top and top.source and top.distribution.name):
        return None
    name, text = parts[1], text_of(_core(environment) or top)
    folders = (f"{a}.{b}{name}" for a in (top.name, _CORE) for b in ("", "_api.v2.", "_api.v1."))
    if name[0] == "_" or name == "keras" or re.search(rf"\b{name}\b", text):
        return None
    if "_api.v" not in text or any(each in top.distribution.modules for each in folders):
        return None
    kind: Kind = "name" if path.startswith("tensorflow:") else "module"
    return Lack(kind, f"tensorflow.{name}", "", (top.distribution.name,))


def _core(environment: Environment) -> Module | None:
    top = environment.module("tensorflow")
    return top.distribution.modules.get(_CORE) if top else None
