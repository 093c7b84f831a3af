"""The shell commands that a notebook's cells run, through IPython's magics or from Python."""

import ast
import re
import shlex
import textwrap
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_MAGIC = re.compile(
    r"(?P<indent>[ \t]*)(?:[\w, ]+=[ \t]*(?=[!%]))?"
    r"(?:(?P<escape>!!?|%)(?!=)|(?=(?:pip3?|conda|mamba|uv|cd) +[\w./~-]))(?P<command>.*)"
)
_SHELL_CELL = re.compile(r"(script( +-\S+)* +(\S*/)?)?(bash|sh|zsh|shell|system|sx|!)(\s|$)")
_PYTHON_CELL = re.compile(r"(capture|time|timeit|prun|px|python3?)(\s|$)")
_RUNS_A_COMMAND = {
    *("system", "getoutput", "getstatusoutput", "popen"),
    *("run", "call", "check_call", "check_output", "Popen"),
}
_PYTHON_VALUE = re.compile(r"\{(\w+)\}|\$(\w+)")
_PLACEHOLDER = "__magic__"


class Script(NamedTuple):
    text: str
    written: str
    """The line of the cell on which it starts."""
    is_lasting: bool = False
    """It changes the kernel's own folder or variables, where a subshell's would be lost."""


def as_python(cell: str) -> str:
    """The cell with as many lines, but with nothing for its magics and shell commands."""
    lines = cell.replace("\r\n", "\n").split("\n")
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if lines[first].lstrip().startswith("%%"):
        if not _PYTHON_CELL.match(lines[first].lstrip()[2:]):
            return "\n" * (len(lines) - 1)
        lines[first] = ""
    is_continued = False
    for number, line in enumerate(lines):
        magic = _MAGIC.fullmatch(line)
        if magic and (timed := re.match(r"time +(.*)", magic["command"])):
            lines[number] = magic["indent"] + timed[1]
        elif is_continued or re.fullmatch(r"\?.*|[\w.]+\?+", line):
            lines[number] = ""
        elif magic and not re.match(r"[ \t]+% ", line):
            lines[number] = f"{magic['indent']}pass"
        is_continued = lines[number] != line and line.endswith("\\")
    return textwrap.dedent("\n".join(lines))


class Kernel:
    """Knows the variables that were plainly given a text. Any other stays as `{name}`."""

    def __init__(self) -> None:
        self._values: dict[str, str | None] = {}
        self._installers: set[str] = set()
        """Variables that hold the start of a `pip install`."""

    def scripts(self, cell: str) -> Iterator[Script]:
        first, _, body = cell.replace("\r\n", "\n").lstrip().partition("\n")
        if not first.startswith("%%"):
            yield from self._in_python(cell.replace("\r\n", "\n"))
        elif _SHELL_CELL.match(first[2:]):
            yield Script(body, first)
        elif _PYTHON_CELL.match(first[2:]):
            yield from self.scripts(body)

    def _in_python(self, cell: str) -> Iterator[Script]:
        lines = re.sub(r"\\\n", " \0", cell).split("\n")
        magics = {number: _MAGIC.fullmatch(line) for number, line in enumerate(lines, 1)}
        code = [
            f"{magic['indent']}{_PLACEHOLDER}()" if (magic := magics[number]) else line
            for number, line in enumerate(lines, 1)
        ]
        # Parsing tells a command from the same words in a string, and finds Python's own calls.
        for number, node, is_certain in _steps([line.replace("\0", "") for line in code]):
            written = lines[number - 1].partition(" \0")[0]
            if isinstance(node, ast.Call) and (magic := magics[number]):
                command = magic["command"].replace("\0", "")
                yield self._magic(command, written, is_shell="!" in (magic["escape"] or ""))
            elif isinstance(node, ast.Call):
                yield from self._call(node, written)
            elif isinstance(node, ast.Assign):
                yield from self._assign(node, written, is_certain)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._values[node.id] = None
            elif isinstance(node, ast.arg):
                self._values[node.arg] = None

    def _magic(self, command: str, written: str, *, is_shell: bool) -> Script:
        command = _PYTHON_VALUE.sub(self._filled, command).strip()
        if not is_shell and (setting := re.fullmatch(r"(?:set_)?env +(\w+)[= ] *(.*)", command)):
            value = shlex.quote(setting[2].strip("'\""))
            return Script(f"export {setting[1]}={value}", written, is_lasting=True)
        return Script(command, written, is_lasting=not is_shell and command.startswith("cd "))

    def _filled(self, found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if name not in self._values or found.string[: found.start()].endswith("$"):
            return found[0]
        value = self._values[name]
        if value is None and name in self._installers and found.start() == 0:
            # Running it must not pass for running nothing.
            return f"pip install {{{name}}}"
        return f"{{{name}}}" if value is None else value

    def _assign(self, node: ast.Assign, written: str, is_certain: bool) -> Iterator[Script]:
        for target in node.targets:
            if isinstance(target, ast.Name):
                if re.search(r"\bpip.* install\b", self._command(node.value)):
                    self._installers.add(target.id)
                is_text = isinstance(node.value, ast.Constant | ast.JoinedStr | ast.BinOp)
                is_known = is_certain and is_text and not _starts_with_a_list(node.value)
                self._values[target.id] = self._text(node.value) if is_known else None
            elif isinstance(target, ast.Subscript) and _name_of(target.value) == "environ":
                setting = f"{self._text(target.slice)}={self._text(node.value)}"
                yield Script(f"export {shlex.quote(setting)}", written, is_lasting=True)

    def _call(self, call: ast.Call, written: str) -> Iterator[Script]:
        function = _name_of(call.func)
        if not call.args:
            return
        if function == "run_cell_magic" and len(call.args) == 3:
            name, options, body = map(self._text, call.args)
            yield from self.scripts(f"%%{name} {options}\n{body}")
        elif function in ("run_line_magic", "magic"):
            command = " ".join(map(self._text, call.args)).removeprefix("%")
            yield self._magic(command, written, is_shell=False)
        elif function == "chdir":
            yield Script(f"cd {shlex.quote(self._text(call.args[0]))}", written, is_lasting=True)
        elif function == "main" and ast.unparse(call.func).startswith("pip."):
            yield Script(f"pip {self._command(call.args[0])}", written)
        elif function in _RUNS_A_COMMAND:
            yield self._magic(self._command(call.args[0]), written, is_shell=True)

    def _command(self, node: ast.expr) -> str:
        """From one text, or from a list of words."""
        match node:
            case ast.List(words) | ast.Tuple(words):
                return shlex.join(map(self._text, words))
            case ast.BinOp(left, ast.Add(), right) if any(map(_starts_with_a_list, (left, right))):
                return f"{self._command(left)} {self._command(right)}"
            case ast.Call(ast.Attribute(text, "split"), []):
                return shlex.join(self._text(text).split())
            case ast.Call(ast.Attribute(_, "split"), [text]):
                return self._text(text)
        return self._text(node)

    def _text(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value):
                return str(value)
            case ast.JoinedStr(parts):
                return "".join(map(self._text, parts))
            case ast.FormattedValue(inner):
                return self._text(inner)
            case ast.BinOp(left, ast.Add(), right):
                return self._text(left) + self._text(right)
            case ast.BinOp(left, ast.Mod(), _) | ast.Call(ast.Attribute(left, "format")):
                return re.sub(r"%\S+", "{...}", self._text(left))
            case ast.Name(name):
                known = self._values.get(name)
                return f"{{{name}}}" if known is None else known
        return "{...}"


def _steps(lines: list[str]) -> Iterator[tuple[int, ast.AST, bool]]:
    """Each node in order, with its line and whether it runs whenever the cell does."""
    if whole := _parsed(_dedented(lines)):
        for statement in whole.body:
            for node in _nodes(statement):
                yield getattr(node, "lineno", statement.lineno), node, node is statement
        return
    # The cell may be for another Python, or half written.
    for number, line in enumerate(lines, 1):
        if tree := _parsed(line.strip()):
            yield from ((number, node, False) for node in _nodes(tree))


def _dedented(lines: list[str]) -> str:
    """IPython removes the first line's indent from every line."""
    first = next(filter(str.strip, lines), "")
    indent = first.removesuffix(first.lstrip())
    return "\n".join(line.removeprefix(indent) for line in lines)


def _parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _nodes(root: ast.AST) -> Iterator[ast.AST]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Assign):
            # Its plain names are dealt with as a whole.
            children = [each for each in children if not isinstance(each, ast.Name)]
        pending += reversed(children)


def _name_of(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _starts_with_a_list(node: ast.expr) -> bool:
    while isinstance(node, ast.BinOp):
        node = node.left
    return isinstance(node, ast.List)
