"""pip's requirements file format."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from lockgen.inputs.links import parse_link
from lockgen.inputs.wishes import Wishes, expand_variables, local_path, portable
from lockgen.values.documents import read_text
from lockgen.values.errors import BadInput
from lockgen.values.requirements import Demand, parse_requirement
from lockgen.values.text import one_line, without_credentials

MAX_INCLUDE_DEPTH = 32
_SHORT = {"-r": "--requirement", "-c": "--constraint", "-i": "--index-url", "-f": "--find-links"}
_SWITCHES = {"--no-index", "--pre", "--prefer-binary", "--require-hashes"}
_WITHOUT_EFFECT = {"--prefer-binary", "--require-hashes", "--use-feature", "--trusted-host"}
_EDITABLE = re.compile(r"^(-e|--editable)[ =]?")
_CONDA_PIN = re.compile(r"([\w.-]+) ?= ?(\d[\w.*]*)(=\w+)?")
_TRAILING_OPTIONS = re.compile(r"\s--(hash|config-settings|global-option|install-option)[=\s].*")

Lines = Iterable[tuple[int, str]]


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines with continuations joined and comments dropped, each under its first line number."""
    pending: list[str] = []
    start = 1
    for number, line in enumerate([*re.split(r"\r\n?|\n", text), ""], 1):
        if not pending:
            start = number
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].rstrip()
        pending.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := " ".join("".join(pending).split()):
                yield start, joined
            pending = []


def without_options(line: str) -> str:
    return _TRAILING_OPTIONS.sub("", line)


class RequirementsReader:
    """Adds what requirement files say to `wishes`, following their includes."""

    def __init__(self, wishes: Wishes) -> None:
        self._wishes = wishes
        self._open: list[Path] = []
        self._done: set[tuple[Path, bool]] = set()

    def read(self, path: Path, *, constraints: bool = False) -> None:
        if (path.resolve(), constraints) not in self._done:
            self.read_lines(path, logical_lines(read_text(path)), constraints=constraints)
            self._done.add((path.resolve(), constraints))

    def read_lines(self, path: Path, lines: Lines, *, constraints: bool = False) -> None:
        self._open.append(path.resolve())
        source = portable(path)
        for number, line in lines:
            try:
                if line.startswith("-") and not _EDITABLE.match(line):
                    self._apply_options(line, path, f"{source}:{number}")
                else:
                    self._add(without_options(line), source, number, constraint=constraints)
            except (ValueError, BadInput) as error:
                cause = one_line(without_credentials(str(error)))
                hint = error.hint if isinstance(error, BadInput) else ""
                self._wishes.problems.append(BadInput(f"{source}:{number}: {cause}", hint))
        self._open.pop()

    def _add(self, line: str, source: str, number: int, *, constraint: bool) -> None:
        wishes, text = self._wishes, _EDITABLE.sub("", line)
        expanded = expand_variables(text)
        is_link = parse_link(expanded, source, number, editable=text != line)
        if link := is_link and (parse_link(text, source, number, editable=text != line) or is_link):
            wishes.links.append(link)
            wishes.constraint_links += [link] if constraint else []
        elif conda := _CONDA_PIN.fullmatch(text):
            hint = f"pip writes it as {conda[1]}=={conda[2]}"
            raise BadInput(f"{text!r} is conda's way to pin", hint)
        else:
            demands = wishes.constraints if constraint else wishes.requirements
            demands.append(Demand(parse_requirement(expanded), source, number))

    def _apply_options(self, line: str, path: Path, place: str) -> None:
        # Backslashes are Windows path separators here, never escapes.
        words = iter(shlex.split(line.replace("\\", "/")))
        for word in words:
            if word.startswith("--"):
                option, _, value = word.partition("=")
            else:
                option, value = _SHORT.get(word[:2], word), word[2:]
            if option not in _SWITCHES:
                value = value or next(words, "")
            self._apply(option, value, path)
            if "://" in value:
                self._wishes.places[without_credentials(value).rstrip("/")] = place

    def _apply(self, option: str, value: str, path: Path) -> None:
        wishes = self._wishes
        match option:
            case "--requirement" | "--constraint":
                self._include(_located(value, path), constraints=option == "--constraint")
            case "--index-url":
                wishes.index_url = _located(value, path)
            case "--extra-index-url":
                wishes.extra_index_urls.append(_located(value, path))
            case "--find-links":
                wishes.find_links.append(_located(value, path))
            case "--no-index":
                wishes.no_index = True
            case "--pre":
                wishes.pre = True
            case "--only-binary":
                _select_format(value, wishes.only_binary, wishes.no_binary)
            case "--no-binary":
                _select_format(value, wishes.no_binary, wishes.only_binary)
            case _ if option not in _WITHOUT_EFFECT:
                raise ValueError(f"{option!r} is not an option of requirement files")

    def _include(self, location: str, *, constraints: bool) -> None:
        path = local_path(expand_variables(location))
        if path is None:
            raise BadInput(f"cannot include {location}", "save it in the project and include that")
        if path.resolve() in self._open:
            raise ValueError(f"{portable(path)} includes itself")
        if len(self._open) >= MAX_INCLUDE_DEPTH:
            raise ValueError(f"includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}")
        self.read(path, constraints=constraints)


def _located(value: str, file: Path) -> str:
    """Paths count from the file that names them. Variables stay, to keep secrets out of locks."""
    if not value:
        raise ValueError("the option needs a path or URL after it")
    expand_variables(value)
    path = local_path(value)
    return value if path is None else str(file.parent / path)


def _select_format(value: str, chosen: set[str], opposite: set[str]) -> None:
    for name in value.split(","):
        if name == ":all:":
            opposite.clear()
            chosen.add(name)
        elif name == ":none:":
            chosen.clear()
        else:
            opposite.discard(canonicalize_name(name))
            chosen.add(canonicalize_name(name, validate=True))
