"""The dependencies of a source tree, read from its files without running any of them."""

import ast
import configparser
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from lockgen.inputs.budget import MAX_TEXT_BYTES
from lockgen.inputs.setup_script import literal_requirements, setup_needs
from lockgen.model.declarations import Declaration, parse_core_metadata, under_conditions
from lockgen.system.documents import read_text
from lockgen.system.python_source import parse_python

_BUILD_FILES = ("PKG-INFO", "pyproject.toml", "setup.py", "setup.cfg", "Cargo.toml")
_EGG_INFO = re.compile(r"([^/]+/)?[^/]+\.egg-info/(PKG-INFO|requires\.txt)")
_NATIVE_BUILD = re.compile(
    r"ext[_-]modules|rust_extensions|maturin|mesonpy|scikit[_-]build|skbuild"
)
_HAS_DEPENDENCIES = re.compile(
    r"""install_requires(?!['"]?\s*[=:]\s*(\[\s*\]|\(\s*\)))|\bpbr\b|\[tool\.flit\.metadata"""
    r"""|dynamic\s*=\s*\[[^\]]*['"]dependencies['"]"""
)
_IMPORTS_PKG_RESOURCES = r"(?m)^(import (.*, *)?|from )pkg_resources\b"
_UNDECLARED = "declares no dependencies that can be read without building it"

_UNREADABLE = (
    ValueError,
    TypeError,
    KeyError,
    AttributeError,
    SyntaxError,
    RecursionError,
    configparser.Error,
    msgspec.ValidationError,
)

Files = Mapping[str, str]


def is_build_file(path: str) -> bool:
    """Whether a file, named from the tree's root, can say something about dependencies."""
    return path in _BUILD_FILES or bool(_EGG_INFO.fullmatch(path))


def read_source_tree(files: Files, *, is_lenient: bool = False) -> Declaration:
    """What a source tree's files declare. None of them is run.

    `is_lenient` also takes the literal parts of a list that setup.py works out.
    """
    released = parse_core_metadata(files.get("PKG-INFO", ""))
    readers = (_pyproject, _poetry, _setup_cfg, _setup_py)
    stated = [each for read in readers if (each := _attempt(read, files))]
    found = [released] if released.requires else []
    found += filter(None, [_egg_info(files)])
    known = [each for each in stated if each.assumed is None]
    found += [each for each in known if any("extra ==" not in text for text in each.requires)]
    # One file's silence counts only where no other file says that there is more.
    if not found and not _points_elsewhere(files):
        found += sorted(known, key=lambda each: not each.extras)
    is_all_it_says = files.keys() == {"PKG-INFO"}
    if not found and (is_all_it_says or _promises_static_metadata(files.get("PKG-INFO", ""))):
        found.append(Declaration())
    if not found and is_lenient and (likely := _attempt(_literal_parts, files)):
        found.append(likely)
    identity = [released, *stated]
    build_script = files.get("setup.py", "") + files.get("pyproject.toml", "")
    build_requires = _setuptools_build_requires(files)
    return msgspec.structs.replace(
        found[0] if found else Declaration(assumed=_UNDECLARED),
        name=next((each.name for each in identity if each.name), None),
        version=next((each.version for each in identity if each.version), None),
        requires_python=next((e.requires_python for e in identity if e.requires_python), None),
        builds_with_torch=bool(re.search(r"(?m)^(import|from) torch\b", files.get("setup.py", "")))
        and not re.search(
            r"""requires\s*=\s*\[[^\]]*['"]torch\b""", files.get("pyproject.toml", "")
        ),
        build_requires=build_requires,
        builds_with_pkg_resources=build_requires is not None
        and bool(re.search(_IMPORTS_PKG_RESOURCES, files.get("setup.py", ""))),
        is_computed=not _promises_static_metadata(files.get("PKG-INFO", ""))
        and any(each.is_computed for each in stated),
        setup_needs=setup_needs(files.get("setup.py", "")),
        compiles="Cargo.toml" in files or bool(_NATIVE_BUILD.search(build_script)),
    )


def _setuptools_build_requires(files: Files) -> tuple[str, ...] | None:
    with suppress(*_UNREADABLE):
        system = tomllib.loads(files.get("pyproject.toml", "")).get("build-system", {})
        if system.get("build-backend", "setuptools").startswith("setuptools"):
            return msgspec.convert(system.get("requires", ()), tuple[str, ...])
    return None


def _attempt(read: Callable[[Files], Declaration], files: Files) -> Declaration | None:
    """A build file that cannot be understood says nothing; another may still."""
    with suppress(*_UNREADABLE):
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


def referenced_files(files: Files) -> list[str]:
    """The requirement files that the build files name. They belong in `files` too."""
    found = ["settings.ini"] if "settings.ini" in files.get("setup.py", "") else []
    with suppress(*_UNREADABLE):
        dynamic = _dynamic_tables(files)
        tables = [
            dynamic.get("dependencies", {}),
            *dynamic.get("optional-dependencies", {}).values(),
        ]
        found += [path for table in tables for path in _paths(table.get("file", []))]
    with suppress(*_UNREADABLE):
        parser = _cfg(files)
        values = [
            parser.get("options", "install_requires", fallback=""),
            *_cfg_extras(parser).values(),
        ]
        found += [
            path for value in values if value.strip().startswith("file:") for path in _paths(value)
        ]
    return [path for path in found if not path.startswith(("/", ".."))]


def _points_elsewhere(files: Files) -> bool:
    """Whether some build file has dependencies, though none could be read."""
    pyproject = files.get("pyproject.toml", "")
    if "[tool.poetry" in pyproject:
        return _attempt(_poetry, files) is None
    if re.search(r"(?m)^\s*dependencies\s*=\s*\[\s*\]", pyproject):
        return False
    scripts = pyproject, files.get("setup.py", ""), files.get("setup.cfg", "")
    return any(_HAS_DEPENDENCIES.search(script) for script in scripts)


def _pyproject(files: Files) -> Declaration:
    project = tomllib.loads(files["pyproject.toml"])["project"]
    requires, extras = project.get("dependencies", []), project.get("optional-dependencies", {})
    dynamic = _dynamic_tables(files)
    if "dependencies" in project.get("dynamic", ()):
        requires = _joined(files, dynamic.get("dependencies", {}).get("file"))
    for extra, table in dynamic.get("optional-dependencies", {}).items():
        if (lines := _joined(files, table.get("file"))) is not None:
            extras[extra] = lines
    return _declaration(
        requires,
        extras,
        name=project.get("name"),
        version=project.get("version"),
        requires_python=project.get("requires-python"),
    )


def _dynamic_tables(files: Files) -> dict[str, Any]:
    tools = tomllib.loads(files["pyproject.toml"]).get("tool", {})
    return dict(tools.get("setuptools", {}).get("dynamic", {}))


def _poetry(files: Files) -> Declaration:
    table = tomllib.loads(files["pyproject.toml"])["tool"]["poetry"]
    # Imported late, since poetry-core is slow to load.
    from lockgen.inputs.poetry import PoetrySettings

    return msgspec.convert(table, PoetrySettings).declaration()


def _paths(value: str | list[str]) -> list[str]:
    paths = value.strip().removeprefix("file:").split(",") if isinstance(value, str) else value
    return [posixpath.normpath(path.strip()) for path in paths]


def _joined(files: Files, value: str | list[str] | None) -> str | None:
    """The text of the files that `value` names, or None where one is not at hand."""
    if not value or not all(path in files for path in _paths(value)):
        return None
    return "\n".join(files[path] for path in _paths(value))


def _cfg(files: Files) -> configparser.RawConfigParser:
    parser = configparser.ConfigParser()
    parser.read_string(files["setup.cfg"])
    return parser


def _cfg_extras(parser: configparser.RawConfigParser) -> dict[str, str]:
    section = "options.extras_require"
    return dict(parser.items(section)) if parser.has_section(section) else {}


def _setup_cfg(files: Files) -> Declaration:
    def lines(value: str) -> str | None:
        if value.strip().startswith("file:"):
            return _joined(files, value)
        # setuptools splits a list of one line at its semicolons.
        is_one_list = "\n" not in value and not re.search(r"""['"]""", value)
        return value.replace(";", "\n") if is_one_list else re.sub(r"\\\n", " ", value)

    parser = _cfg(files)
    version = parser.get("metadata", "version", fallback="attr:")
    return _declaration(
        lines(parser.get("options", "install_requires", fallback="file:")),
        {extra: text for extra, value in _cfg_extras(parser).items() if (text := lines(value))},
        name=parser.get("metadata", "name", fallback=None),
        version=None if ":" in version else version,
        requires_python=parser.get("options", "python_requires", fallback=None),
    )


def _setup_py(files: Files) -> Declaration:
    """Understands a `setup()` whose arguments are literals, or names bound once to literals."""
    nodes = list(ast.walk(parse_python(files["setup.py"])))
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
    lists = (None, "install_requires", "extras_require")
    return _declaration(
        arguments.get("install_requires", [] if says_all else None),
        arguments.get("extras_require") or {},
        is_computed=any(key in arguments and arguments[key] is None for key in lists),
        name=arguments.get("name"),
        version=arguments.get("version"),
        requires_python=arguments.get("python_requires"),
    )


def _literal_parts(files: Files) -> Declaration:
    found = literal_requirements(files["setup.py"])
    if not found and "settings.ini" in files:
        # nbdev's setup.py takes them from there.
        settings = configparser.RawConfigParser(strict=False)
        settings.read_string(files["settings.ini"])
        found = settings.get("DEFAULT", "requirements").split()
    return Declaration(tuple(found))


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


def folder_files(folder: Path) -> dict[str, str]:
    """A working copy's build files. Its egg-info is left out, since it may be stale."""

    def read(names: Iterable[str]) -> dict[str, str]:
        return {
            name: read_text(folder / name, MAX_TEXT_BYTES)
            for name in names
            if (folder / name).is_file()
        }

    files = read(["pyproject.toml", "setup.py", "setup.cfg", "Cargo.toml", "uv.toml"])
    return files | read(referenced_files(files))
