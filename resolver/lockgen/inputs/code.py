"""The names that the user's scripts and notebooks mention, and what they import."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lockgen.model.errors import BadInput, Place
from lockgen.system.documents import read_text
from lockgen.system.locations import relative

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
_IMPORT = re.compile(
    r"(?:from\s+(?P<module>\w[\w.]*)\s+)?import[\s(]+(?P<names>[\w.,\s*]+)\)?\s*;?", re.ASCII
)
_CONTINUED = re.compile(r"^([ \t]*from\s[^\n(]*\()([^()]*)\)", re.MULTILINE)
_ALWAYS_ENTERED = re.compile(r"(async\s+)?def\s|class\s|if\s+__name__\s*==")


class CodeImport(NamedTuple):
    module: str
    name: str | None
    """What `from module import` takes."""
    place: Place
    is_in_function: bool

    @property
    def statement(self) -> str:
        return f"from {self.module} import {self.name}" if self.name else f"import {self.module}"


def code_imports(paths: Sequence[Path], root: Path) -> list[CodeImport]:
    """But for the project's own modules, and those that an `if` or a `try` makes optional."""
    files = [file for path in paths for file in code_files(path)]
    folders = {root, root / "src", *(file.parent for file in files)}
    own = {folder.name for folder in folders if (folder / "__init__.py").exists()} | {
        entry.stem
        for folder in filter(Path.is_dir, folders)
        for entry in folder.iterdir()
        if entry.suffix == ".py" or (entry.is_dir() and any(entry.glob("*.py")))
    }
    found = (each for file in sorted(files) for each in _imports(file, root))
    return [each for each in found if each.module.partition(".")[0] not in own]


def _imports(file: Path, root: Path) -> Iterator[CodeImport]:
    def blank(found: re.Match[str]) -> str:
        return "\0" * (found[0][0] != "#") + "\n" * found[0].count("\n")

    def joined(found: re.Match[str]) -> str:
        return found[0].replace("\n", " ") + "\n" * found[0].count("\n")

    for source in code_cells(file):
        code = _STRING_OR_COMMENT.sub(blank, source.replace("\r\n", "\n"))
        code = re.sub(r"(?m)^(?:.*\\\n)+.*", lambda found: joined(found).replace("\\", ""), code)
        blocks: list[tuple[int, str]] = []
        for number, line in enumerate(_CONTINUED.sub(joined, code).split("\n"), 1):
            text, depth = line.strip(), len(line) - len(line.lstrip())
            if not text or text[0] in ")]\0":
                continue
            blocks = [block for block in blocks if block[0] < depth]
            statement = _IMPORT.fullmatch(text)
            if statement and all(_ALWAYS_ENTERED.match(header) for _, header in blocks):
                place = Place(relative(file, root), number if file.suffix != ".ipynb" else None)
                is_inner = any(not header.startswith("if") for _, header in blocks)
                for name in re.findall(r"(?:^|,)\s*([\w.*]+)", statement["names"]):
                    taken = name if statement["module"] and name != "*" else None
                    yield CodeImport(statement["module"] or name, taken, place, is_inner)
            blocks.append((depth, text))


def mentioned_names(paths: Iterable[Path]) -> frozenset[str]:
    """Words outside comments and docstrings. Other strings count: options are often dict keys."""
    names: set[str] = set()
    for path in paths:
        files = list(code_files(path))
        if not files:
            raise BadInput("holds no .py or .ipynb file", place=Place(path))
        for file in files:
            for source in code_cells(file):
                code = _STRING_OR_COMMENT.sub(lambda found: found["string"] or " ", source)
                names.update(word[0] for word in _WORD.finditer(code))
    return frozenset(names)


def code_files(path: Path) -> Iterator[Path]:
    """The file itself, or the user's own code in a folder."""
    if not path.is_dir():
        yield path
    for parent, folders, files in os.walk(path):
        if parent != str(path) and _FOREIGN_FOLDER & {*folders, *files}:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        yield from (Path(parent, name) for name in files if name.endswith(_SUFFIXES))


def code_cells(path: Path) -> list[str]:
    text = read_text(path)
    if path.suffix.lower() != ".ipynb":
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
