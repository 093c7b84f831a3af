"""What a setup.py needs of its build environment, and leaves unsaid."""

import re

# Only an import in the first column is certain to run.
_NEEDS = {
    "numpy": r"(?m)^(import|from) numpy\b",
    "cython": r"(?m)^(import|from) Cython\b",
    "use_2to3": r"""(?m)^[^#\n]*\buse_2to3['"\]\s]*[=:]\s*True\b""",
    "imp": r"(?m)^(import (\w+, *)*|from )imp\b",
}


def setup_needs(script: str) -> tuple[str, ...]:
    return tuple(need for need, pattern in _NEEDS.items() if re.search(pattern, script))
