"""Parsing the words of `pip install` and `uv pip install` by those programs' own definitions."""

import optparse
import re
import subprocess
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple, NoReturn

from lockgen.system.pip_config import is_on

Option = tuple[str, str]
"""Its long name, and its value. That of a switch is empty."""

# Older notebooks have them, and today's pip does not.
_RETIRED = {"--global-option": True, "--install-option": True, "--no-use-pep517": False}
_UV_OPTION = re.compile(r"(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)( <)?")


class Arguments(NamedTuple):
    options: list[Option]
    positional: list[str]


class _Definition(NamedTuple):
    spellings: list[str]
    name: str
    takes_value: bool


class _Parser(optparse.OptionParser):
    def error(self, msg: str) -> NoReturn:
        raise ValueError(msg)


def parse_install(words: list[str], variables: Mapping[str, str], *, is_uv: bool) -> Arguments:
    """`variables` such as `PIP_INDEX_URL` count as options that come first."""
    definitions = [*_pip_definitions(), *(_uv_definitions() if is_uv else ())]
    options = list(_from_variables(variables, definitions, "UV_" if is_uv else "PIP_"))
    parser = _Parser(add_help_option=False, conflict_handler="resolve")
    for each in definitions:
        # pip's own actions would read this machine's configuration, files and clock.
        parser.add_option(
            *each.spellings,
            action="callback",
            type="string" if each.takes_value else None,
            callback=lambda _, __, value, ___, name: options.append((name, value or "")),
            callback_args=(each.name,),
        )
    return Arguments(options, parser.parse_args(list(words))[1])


def _from_variables(
    variables: Mapping[str, str], definitions: list[_Definition], prefix: str
) -> Iterator[Option]:
    known = {spelling: each for each in definitions for spelling in each.spellings}
    for variable, value in variables.items():
        spelling = "--" + variable.removeprefix(prefix).lower().replace("_", "-")
        # UV_OVERRIDE stands for --overrides.
        option = known.get(spelling) or known.get(f"{spelling}s")
        if option is None or not variable.startswith(prefix):
            continue
        if not option.takes_value:
            yield from [(option.name, "")] if is_on(value) else []
        elif option.name == "--exclude-newer":
            yield option.name, value
        else:
            yield from ((option.name, each) for each in value.split())


@cache
def _pip_definitions() -> list[_Definition]:
    from pip._internal.commands import create_command

    found = [_Definition([name], name, takes_value) for name, takes_value in _RETIRED.items()]
    for option in create_command("install", isolated=True).parser.option_list_all:
        spellings = str(option).split("/")
        found.append(_Definition(spellings, option.get_opt_string(), option.takes_value()))
    return found


@cache
def _uv_definitions() -> list[_Definition]:
    """Its help leaves out the spellings that it shares with pip."""
    from uv import find_uv_bin

    command = [find_uv_bin(), "--color", "never", "pip", "install", "-h"]
    text = subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout
    pip_names = {"--requirements": "--requirement", "--constraints": "--constraint"}
    return [
        _Definition([short, long] if short else [long], pip_names.get(long, long), bool(value))
        for short, long, value in _UV_OPTION.findall(text)
    ]
