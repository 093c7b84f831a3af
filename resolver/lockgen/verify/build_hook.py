"""A script that calls one hook of a build backend (PEP 517), on the target's Python, from 3.6.

Of the hooks that it is given, it calls the first that the backend has.
"""

import importlib
import json
import os
import sys
from functools import reduce


def main() -> None:
    call = json.loads(sys.argv[1])
    sys.path[:1] = [os.path.abspath(path) for path in call["backend_path"]]
    module, _, attributes = call["backend"].partition(":")
    names = filter(None, attributes.split("."))
    backend = reduce(getattr, names, importlib.import_module(module))
    hook = next((name for name in call["hooks"] if hasattr(backend, name)), None)
    answer = getattr(backend, hook)(*call["arguments"]) if hook else []
    with open(call["answer"], "w", encoding="utf-8") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main()
