"""Splitting shell code into commands, each with the folder and variables that it would have."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import msgspec

from lockgen.inputs.requirements_file import logical_lines

_SEPARATORS = "();|&"
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_HERE_DOCUMENT = re.compile(r"(?ms)<<-?[ \t]*['\"]?(\w+)['\"]?([^\n]*)\n.*?^[ \t]*\1$")
_SUBSTITUTION = re.compile(r"\$\([^()]*\)|`[^`]*`|<\([^()]*\)")
# An unquoted `lib>=1` or `lib<2` redirects too, but its author meant the range.
_REDIRECTION = re.compile(r"(?:^\d|(?<![<>]))>>?(?![=\d\s])|^<(?![=\d\s])")
_BLOCK_STARTS = ("if", "case", "for", "while", "until")
_BLOCK_ENDS = ("fi", "esac", "done")
_KEYWORDS = ("then", "else", "elif", "do", "{", "!", *_BLOCK_STARTS)
_UNKNOWN = "{...}"


class Command(msgspec.Struct, frozen=True):
    words: list[str]
    variables: dict[str, str]
    folder: Path
    line: int
    """Counted within the code that was run."""


class Shell(msgspec.Struct):
    folder: Path
    variables: dict[str, str] = {}
    _depth: int = 0
    """How many conditions and loops are open."""

    def subshell(self) -> "Shell":
        return Shell(self.folder, dict(self.variables))

    def run(self, code: str) -> Iterator[Command]:
        """Raises a ValueError for a line that installs something and cannot be split."""
        code = _HERE_DOCUMENT.sub(lambda found: found[2] + "\n" * found[0].count("\n"), code)
        for number, line in logical_lines(code):
            try:
                tokens = _tokens(line)
            except ValueError:
                if re.search(r"\b(pip|conda|mamba).* install\b", line):
                    raise
                continue
            yield from self._run_tokens(tokens, number)

    def _run_tokens(self, tokens: list[str], line: int) -> Iterator[Command]:
        words: list[str] = []
        outer_folders: list[Path] = []
        for token in [*tokens, ";"]:
            if not token or token.strip(_SEPARATORS):
                words.append(token)
                continue
            yield from self._run_command(_without_redirections(words), line)
            words = []
            outer_folders += [self.folder] * token.count("(")
            if ")" in token and outer_folders:
                self.folder = outer_folders.pop()

    def _run_command(self, words: list[str], line: int) -> Iterator[Command]:
        while words and words[0] in (*_KEYWORDS, *_BLOCK_ENDS):
            keyword = words.pop(0)
            self._depth += (keyword in _BLOCK_STARTS) - (keyword in _BLOCK_ENDS)
        words = [each for word in words for each in self._expanded(word)]
        settings = [_ASSIGNMENT.fullmatch(word) for word in words if word != "export"]
        if all(settings):
            for name, value in (each.groups() for each in settings if each):
                self.variables[name] = _UNKNOWN if self._depth else value
        elif words[0] in ("cd", "pushd"):
            self.folder = Path(os.path.normpath(self.folder / (words[-1] if words[1:] else "~")))
        elif inner := _inner_script(words):
            for command in self.subshell().run(inner):
                yield msgspec.structs.replace(command, line=line)
        else:
            yield Command(words, dict(self.variables), self.folder, line)

    def _expanded(self, word: str) -> list[str]:
        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            return self.variables.get(name, f"${{{name}}}")

        expanded = _VARIABLE.sub(value, word)
        return expanded.split() if _VARIABLE.fullmatch(word) else [expanded]


def assignments(words: list[str]) -> dict[str, str]:
    """Those among the words before a program, as after `env` or `sudo`."""
    return {found[1]: found[2] for found in map(_ASSIGNMENT.fullmatch, words) if found}


def _tokens(line: str) -> list[str]:
    line = re.sub(r"\d?[<>]&[\d-]", " ", line).replace("&>", " >")
    lexer = shlex.shlex(
        _SUBSTITUTION.sub(_UNKNOWN, line), posix=True, punctuation_chars=_SEPARATORS
    )
    lexer.whitespace_split = True
    # shlex would also cut a URL at its `#egg=`.
    lexer.commenters = ""
    return list(lexer)


def _without_redirections(words: list[str]) -> list[str]:
    kept, remaining = [], iter(words)
    for word in remaining:
        redirection = None if " " in word or ";" in word else _REDIRECTION.search(word)
        if redirection is None:
            kept.append(word)
            continue
        if before := word[: redirection.start()]:
            kept.append(before)
        if redirection.end() == len(word):
            next(remaining, None)
    return kept


def _inner_script(words: list[str]) -> str | None:
    """What `bash -c` runs."""
    for program, option, script in zip(words, words[1:], words[2:], strict=False):
        if re.fullmatch(r"(.*/)?(ba|z|da)?sh", program) and re.fullmatch(r"-\w*c", option):
            return script
    return None
