"""The dependencies of a source tree, read from its files without running any of them."""

import ast
import configparser
import re
import tomllib
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from lockgen.model.declarations import Declaration, parse_core_metadata, under_conditions

_BUILD_FILES = ("PKG-INFO", "pyproject.toml", "setup.py", "setup.cfg", "Cargo.toml")
_EGG_INFO = re.compile(r"([^/]+/)?[^/]+\.egg-info/(PKG-INFO|requires\.txt)")
_NATIVE_BUILD = re.compile(
    r"ext[_-]modules|rust_extensions|maturin|mesonpy|scikit[_-]build|skbuild"
)
_UNDECLARED = "declares no dependencies that can be read without running it, so none were assumed"

Files = Mapping[str, str]


def is_build_file(path: str) -> bool:
    """Whether a file, named from the tree's root, can say something about dependencies."""
    return path in _BUILD_FILES or bool(_EGG_INFO.fullmatch(path))


def read_source_tree(files: Files) -> Declaration:
    released = parse_core_metadata(files.get("PKG-INFO", ""))
    stated = [
        each for read in (_pyproject, _setup_cfg, _setup_py) if (each := _attempt(read, files))
    ]
    found = [released] if released.requires else []
    found += filter(None, [_egg_info(files)])
    found += [each for each in stated if each.assumed is None]
    if not found and _promises_static_metadata(files.get("PKG-INFO", "")):
        found.append(Declaration())
    identity = [released, *stated]
    build_script = files.get("setup.py", "") + files.get("pyproject.toml", "")
    return msgspec.structs.replace(
        found[0] if found else Declaration(assumed=_UNDECLARED),
        name=next((each.name for each in identity if each.name), None),
        version=next((each.version for each in identity if each.version), None),
        requires_python=next((e.requires_python for e in identity if e.requires_python), None),
        compiles="Cargo.toml" in files or bool(_NATIVE_BUILD.search(build_script)),
    )


def _attempt(read: Callable[[Files], Declaration], files: Files) -> Declaration | None:
    """A build file that cannot be understood says nothing; another may still."""
    with suppress(
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        SyntaxError,
        RecursionError,
        configparser.Error,
    ):
        return msgspec.convert(msgspec.to_builtins(read(files)), Declaration)
    return None


def _promises_static_metadata(pkg_info: str) -> bool:
    modern = re.match(r"Metadata-Version: 2\.([2-9]|\d\d)", pkg_info)
    return bool(modern) and not re.search(r"(?im)^Dynamic: requires-dist", pkg_info)


def _egg_info(files: Files) -> Declaration | None:
    folders = {path.rpartition("/")[0] for path in files if _EGG_INFO.fullmatch(path)}
    if not folders:
        return None
    folder = min(folders, key=lambda path: (path.count("/"), path))
    sections: dict[str, list[str]] = {"": []}
    lines = sections[""]
    for line in _lines(files.get(f"{folder}/requires.txt", "")):
        if line.startswith("["):
            lines = sections.setdefault(line.strip("[]"), [])
        else:
            lines.append(line)
    return _declaration([], sections)


def _pyproject(files: Files) -> Declaration:
    project = tomllib.loads(files["pyproject.toml"])["project"]
    dynamic = "dependencies" in project.get("dynamic", ())
    return _declaration(
        None if dynamic else project.get("dependencies", []),
        project.get("optional-dependencies", {}),
        name=project.get("name"),
        version=project.get("version"),
        requires_python=project.get("requires-python"),
    )


def _setup_cfg(files: Files) -> Declaration:
    parser = configparser.RawConfigParser()
    parser.read_string(files["setup.cfg"])
    requires = parser.get("options", "install_requires", fallback="file:")
    extras = "options.extras_require"
    version = parser.get("metadata", "version", fallback="attr:")
    return _declaration(
        None if requires.startswith("file:") else requires,
        dict(parser.items(extras)) if parser.has_section(extras) else {},
        name=parser.get("metadata", "name", fallback=None),
        version=None if ":" in version else version,
        requires_python=parser.get("options", "python_requires", fallback=None),
    )


def _setup_py(files: Files) -> Declaration:
    """Understands a `setup()` whose arguments are literals, or names bound once to literals."""
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(files["setup.py"])))
    (call,) = (
        node
        for node in nodes
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "setup"
    )
    mentions = [node.id for node in nodes if isinstance(node, ast.Name)]
    bound = {
        ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)
    }
    arguments: dict[str | None, Any] = {}
    for keyword in call.keywords:
        value = keyword.value
        if isinstance(value, ast.Name) and mentions.count(value.id) == 2:
            value = bound.get(value.id, value)
        arguments[keyword.arg] = None
        with suppress(ValueError):
            arguments[keyword.arg] = ast.literal_eval(value)
    says_all = "name" in arguments and None not in arguments
    return _declaration(
        arguments.get("install_requires", [] if says_all else None),
        arguments.get("extras_require") or {},
        name=arguments.get("name"),
        version=arguments.get("version"),
        requires_python=arguments.get("python_requires"),
    )


def _declaration(
    requires: str | Iterable[str] | None,
    sections: Mapping[str, str | Iterable[str]],
    **identity: Any,
) -> Declaration:
    """`sections` are keyed `extra`, `extra:marker` or `:marker`. No `requires` means unknown."""
    if requires is None:
        return Declaration(assumed=_UNDECLARED, **identity)
    found = _lines(requires)
    for section, lines in sections.items():
        extra, _, marker = section.partition(":")
        found += [under_conditions(line, extra, marker) for line in _lines(lines)]
    extras = {section.partition(":")[0] for section in sections} - {""}
    return Declaration(tuple(found), tuple(sorted(extras)), **identity)


def _lines(text: str | Iterable[str]) -> list[str]:
    lines = text.splitlines() if isinstance(text, str) else text
    return [kept for line in lines if (kept := re.sub(r"(^|\s)#.*", "", line).strip())]
