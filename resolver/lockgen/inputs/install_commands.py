"""What a notebook's `pip install` commands ask for, taken together as one environment."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from lockgen.inputs.pip_options import Option
from lockgen.inputs.requirements_file import RequirementsReader
from lockgen.inputs.selection import EVERY_PACKAGE, DependencyEdit
from lockgen.inputs.specification import Specification
from lockgen.inputs.tables import Table
from lockgen.inputs.uv_selection import apply_uv_selection
from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import parse_requirement
from lockgen.model.secrets import redacted
from lockgen.system.locations import local_path, relative

_WITH_A_LOCATION = {
    "--requirement",
    "--constraint",
    "--index-url",
    "--extra-index-url",
    "--find-links",
}
_AS_IN_A_FILE = {
    *_WITH_A_LOCATION,
    *("--editable", "--trusted-host", "--no-index", "--pre", "--only-binary", "--no-binary"),
    *("--all-releases", "--only-final", "--uploaded-prior-to"),
}
_UV_SYNONYMS = {"--default-index": "--index-url", "--index": "--extra-index-url"}
_UV_SETTINGS = {"--exclude-newer", "--prerelease", "--resolution", "--torch-backend"}
_UV_SETTINGS_BY_PACKAGE = {"--exclude-newer-package", "--prerelease-package"}
# Every option that is in none of these sets changes only how or where pip installs.
_REFUSED = {
    *("--group", "--extra", "--all-extras", "--requirements-from-script", "--only-deps"),
    *("--platform", "--python-platform", "--python-version", "--implementation", "--abi"),
    *("--ignore-requires-python", "--excludes", "--no-sources", "--no-sources-package"),
}
_FOR_ONE_COMMAND = {"--index-url", "--no-index", "--pre", "--only-binary", "--no-binary"}
# `${NAME}` is filled in from lockgen's own environment, as in a requirements file.
_COMPUTED = re.compile(r"\$(?!\{[A-Z0-9_]+\})|(?<!\$)\{")


class Install(msgspec.Struct, frozen=True):
    options: list[Option]
    requirements: list[str]
    folder: Path
    """Where it runs."""
    place: Place


def add_installs(installs: Sequence[Install], spec: Specification) -> None:
    """An option that only some commands have applies to the packages that those name."""
    options = [list(_in_pips_words(each.options)) for each in installs]
    shared = set.intersection(*map(set, options))
    with_dependencies: set[str] = set()
    without_dependencies: set[str] = set()
    for install, stated in zip(installs, options, strict=True):
        own = [each for each in stated if each[0] in _FOR_ONE_COMMAND and each not in shared]
        requirements_before, links_before = len(spec.requirements), len(spec.links)
        try:
            _read(install, [each for each in stated if each not in own], spec)
            names = {each.name for each in spec.requirements[requirements_before:]}
            _apply_to(sorted(names), own, install, spec)
        except BadInput as error:
            spec.problems.append(error if error.place else error.at(install.place))
            continue
        except ValueError as error:
            spec.problems.append(BadInput(redacted(str(error)), place=install.place))
            continue
        if ("--no-deps", "") in stated:
            without_dependencies |= names
            spec.selection.links_without_dependencies += spec.links[links_before:]
        else:
            with_dependencies |= names
    for name in sorted(without_dependencies - with_dependencies):
        spec.selection.edits.append(DependencyEdit(parse_requirement(name), None))


def known(word: str) -> str:
    if _COMPUTED.search(word):
        hint = "write the value there, or assign it as a plain string earlier in the notebook"
        raise BadInput(f"{redacted(word)} is only known when the notebook runs", hint)
    return word


def _in_pips_words(options: list[Option]) -> Iterator[Option]:
    for name, value in options:
        if name == "--no-build":
            yield "--only-binary", EVERY_PACKAGE
        elif name in _UV_SYNONYMS:
            # uv lets an index have a name, as in `corp=https://...`.
            yield _UV_SYNONYMS[name], re.sub(r"^[\w-]+=", "", value)
        else:
            yield name, value


def _read(install: Install, options: list[Option], spec: Specification) -> None:
    lines, uv_settings = [], dict[str, Any]()
    for name, value in options:
        if name in _REFUSED:
            raise BadInput(f"lockgen cannot obey {name} in a notebook", "remove it, or that line")
        if name in _AS_IN_A_FILE:
            lines.append(_line(name, value, install))
        elif name in _UV_SETTINGS:
            uv_settings[name[2:]] = known(value)
        elif name in _UV_SETTINGS_BY_PACKAGE:
            package, _, setting = known(value).partition("=")
            uv_settings.setdefault(name[2:], {})[package] = setting
        elif name == "--index-strategy":
            spec.best_match |= value == "unsafe-best-match"
        elif name == "--overrides":
            with spec.reading_overrides() as overrides:
                RequirementsReader(overrides).read(install.folder / known(value), constraints=True)
    _read_lines([*lines, *map(known, install.requirements)], install, spec)
    apply_uv_selection([Table(uv_settings, install.place)], spec)


def _apply_to(
    names: list[str], options: list[Option], install: Install, spec: Specification
) -> None:
    for option, value in options:
        if option == "--pre":
            spec.selection.prereleases |= dict.fromkeys(names, True)
        elif option == "--index-url":
            # Their dependencies may be there too.
            _read_lines([_line("--extra-index-url", value, install)], install, spec)
            spec.bind(dict.fromkeys(names, _from_root(value, install, spec)))
        elif option == "--no-index":
            places = [place for name, place in install.options if name == "--find-links"]
            if len(places) == 1:
                spec.flat_index_urls.append(_from_root(places[0], install, spec))
                spec.bind(dict.fromkeys(names, spec.flat_index_urls[-1]))
            elif names:
                spec.no_index = True
        else:
            for each in known(value).split(","):
                for name in names if each == EVERY_PACKAGE else [each]:
                    spec.select_format(name, binary=option == "--only-binary")


def _line(option: str, value: str, install: Install) -> str:
    """As a requirements file has it."""
    if option == "--editable":
        return f"-e {known(value)}"
    if option in _WITH_A_LOCATION and (path := local_path(known(value))):
        value = known((install.folder / path).absolute().as_posix())
    return f"{option} {shlex.quote(known(value))}" if value else option


def _from_root(location: str, install: Install, spec: Specification) -> str:
    path = local_path(location)
    return relative(install.folder / path, spec.root) if path else location


def _read_lines(lines: list[str], install: Install, spec: Specification) -> None:
    numbered = [(install.place.line or 1, line) for line in lines]
    RequirementsReader(spec, install.folder).read_lines(spec.root / install.place.source, numbered)
