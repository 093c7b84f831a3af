"""Calling an interface that differs between releases."""

import inspect
from typing import Any

from lockgen.smoke.results import Json


def accepted(function: Any, **arguments: Any) -> Json:
    """Drops the arguments that this release does not have."""
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in arguments.items() if name in parameters}
