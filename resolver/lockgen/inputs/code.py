"""The names that the user's scripts and notebooks mention."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lockgen.model.errors import BadInput, Place
from lockgen.system.documents import read_text

_SUFFIXES = (".py", ".ipynb")
# A folder holding one of these is an environment, a lock or a rule: not the user's code.
_FOREIGN_FOLDER = {"pyvenv.cfg", "conda-meta", "lockgen.json", "rule.toml"}
# Scanned, not parsed: the code may be for another Python, or hold notebook magics.
# The repeats are possessive, or a long string would cost memory for every character.
_STRING_OR_COMMENT = re.compile(
    r"""(?P<docstring>^[ \t]*[rRuU]?(?P<fence>\"\"\"|''')(?s:.*?)(?P=fence))"""
    r"""|(?P<string>(?P<long>\"\"\"|''')(?s:.*?)(?P=long)"""
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?)"""
    r"""|#[^\r\n]*""",
    re.MULTILINE,
)
_WORD = re.compile(r"[^\W\d]\w*")


def mentioned_names(paths: Iterable[Path]) -> frozenset[str]:
    """Words outside comments and docstrings. Other strings count: options are often dict keys."""
    names: set[str] = set()
    for path in paths:
        files = list(_code_files(path)) if path.is_dir() else [path]
        if not files:
            raise BadInput("holds no .py or .ipynb file", place=Place(path))
        for file in files:
            for source in _sources(file):
                code = _STRING_OR_COMMENT.sub(lambda found: found["string"] or " ", source)
                names.update(word[0] for word in _WORD.finditer(code))
    return frozenset(names)


def _code_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        if parent != str(folder) and _FOREIGN_FOLDER & {*folders, *files}:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        yield from (Path(parent, name) for name in files if name.endswith(_SUFFIXES))


def _sources(path: Path) -> list[str]:
    text = read_text(path)
    if path.suffix != ".ipynb":
        return [text]
    try:
        cells = json.loads(text)["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except json.JSONDecodeError as error:
        raise BadInput(f"not a notebook: {error.msg}", place=Place(path, error.lineno)) from error
    except (KeyError, TypeError) as error:
        raise BadInput(
            "not a version 4 notebook: it has no list of cells", place=Place(path, 1)
        ) from error
