"""A test runner that a command names, and what the tests need, supplied beside a lock."""

import configparser
import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lockgen.lockfile.record import Lock
from lockgen.model.error_text import error_text
from lockgen.model.errors import BadInput, BuildFailed, Refusal, Unsatisfiable
from lockgen.model.releases import Release
from lockgen.model.requirements import parse_requirement, with_extras
from lockgen.model.schema import Strict
from lockgen.rules.findings import Finding
from lockgen.rules.loader import RuleBook
from lockgen.rules.scope import CodeNames, active_cases
from lockgen.system.command_words import programs_named
from lockgen.system.context import Context
from lockgen.system.documents import Document, knowledge_path, read_text
from lockgen.verify.builds import Builder
from lockgen.verify.environment import stand_ins
from lockgen.verify.test_needs import needs_of_tests

_PYTEST_SETTINGS = {
    "pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
"""Each file with its section, in the order in which pytest looks."""


class _Plugin(Strict, frozen=True):
    options: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()


class _Runner(Strict, frozen=True):
    words: tuple[str, ...]
    is_standard: bool = False
    limits: tuple[str, ...] = ()
    plugins: dict[str, _Plugin] = {}


class _Known(Strict, frozen=True):
    runners: dict[str, _Runner]
    libraries: dict[str, str]


@cache
def _known() -> _Known:
    document = Document(knowledge_path("test-runners.toml"))
    return document.convert(document.data, _Known)


def runner_words() -> list[str]:
    return [word for runner in _known().runners.values() for word in runner.words]


def runners_for(
    words: Sequence[str], root: Path, lock: Lock, context: Context, cwd: Path | None = None
) -> list[str]:
    """What a command that names a test runner needs, and the lock lacks, as requirements.

    The command's paths count from `cwd`, or else from `root`.
    """
    programs = programs_named(list(words))
    named = {n: each for n, each in _known().runners.items() if programs.intersection(each.words)}
    if not named:
        return []
    wanted = [name for name, runner in named.items() if not runner.is_standard]
    wanted += (name for runner in named.values() for name in _plugins(runner, words, root))
    paths = [(cwd or root) / word.partition("::")[0] for word in words[1:]]
    paths = list(filter(os.path.exists, paths))
    needs = needs_of_tests(paths, wanted, _known().libraries, root, lock, context)
    return [each for each in needs if not _is_locked(each, lock)]


def resolve_runners(
    needs: Sequence[str], root: Path, lock: Lock, builder: Builder
) -> list[Release]:
    """Releases that work beside the lock's pins, for `Environment.install`.

    Raises a Refusal where the runner does not fit. Any other need is then left out, with a note.
    """
    if not needs:
        return []
    cases = _rules_for_tests(root, lock, builder.supply.context)
    with suppress(Unsatisfiable, BuildFailed):
        return _beside(lock, needs, cases, builder)
    kept: list[str] = []
    releases: list[Release] = []
    for need in needs:
        requirement = parse_requirement(need)
        name, bare = requirement.name, with_extras(requirement.name, requirement.extras)
        for attempt in dict.fromkeys([need, bare]):
            try:
                releases = _beside(lock, [*kept, attempt], cases, builder)
            except (Unsatisfiable, BuildFailed) as error:
                if attempt == name and name in _known().runners:
                    raise Refusal(
                        f"no release of {name} fits the lock:\n{error_text(error)}",
                        f"add {name} to your requirements, and run `lockgen`",
                    ) from error
            else:
                kept.append(attempt)
                break
        if need not in kept:
            instead = "another release was taken" if bare in kept else "it was left out"
            builder.supply.context.progress.warn(
                f"the tests ask for {need}, which cannot be installed beside the lock, so {instead}"
            )
    return releases


def _is_locked(need: str, lock: Lock) -> bool:
    requirement = parse_requirement(need)
    pin = lock.pins.get(requirement.name)
    return pin is not None and requirement.extras <= {*pin.extras}


def _rules_for_tests(root: Path, lock: Lock, context: Context) -> list[Finding]:
    """Those that hold whatever the code does. They give way, since the pins are settled."""
    settings = lock.settings
    book = () if settings.no_rules else RuleBook(root, cache=context.cache)
    rules = (each for each in book if each.id not in settings.ignore_rules)
    cases = active_cases(rules, lock.target, CodeNames(is_whole=True))
    unsettled = (each for each in cases if not lock.pins.keys() >= {*each.case.names})
    return [each.with_strength("steer") for each in unsettled if each.binds]


def _beside(
    lock: Lock, needs: Sequence[str], cases: Sequence[Finding], builder: Builder
) -> list[Release]:
    versions = {name: pin.version for name, pin in lock.pins.items() if pin.origin == "index"}
    limits = [f"{name}=={version}" for name, version in (versions | stand_ins(lock)).items()]
    for name in _known().runners.keys() - lock.pins.keys():
        limits += _known().runners[name].limits
    # Old tests were written for the runner of their day.
    day = lock.settings.prefer_date or lock.settings.as_of
    found = builder.supply.resolve(needs, "the tests", None, limits, day, cases)
    releases = [each for each in found if each.name not in lock.pins]
    builder.wheels_of([each for each in releases if each.needs_build], lock.settings.as_of)
    return releases


def _plugins(runner: _Runner, words: Sequence[str], root: Path) -> Iterator[str]:
    settings = _pytest_settings(root) if runner.plugins else {}
    start = next(number for number, word in enumerate(words) if word in runner.words)
    given = [*words[start:], *_words(settings.get("addopts"))]
    required = [re.split(r"[<>=!~]", each)[0] for each in _words(settings.get("required_plugins"))]
    for name, plugin in runner.plugins.items():
        has_option = any(_is_option(word, option) for word in given for option in plugin.options)
        if has_option or name in required or not settings.keys().isdisjoint(plugin.settings):
            yield name


def _is_option(word: str, option: str) -> bool:
    """`--cov` stands for `--cov=src` and `--cov-report` too, and `-n` for `-n4`."""
    rest = r"([=-].*)?" if option.startswith("--") else r"(=?(\d+|auto|logical))?"
    return bool(re.fullmatch(re.escape(option) + rest, word))


def _words(value: object) -> list[str]:
    if isinstance(value, list):
        return list(map(str, value))
    with suppress(ValueError):
        return shlex.split(str(value or ""))
    return []


def _pytest_settings(root: Path) -> dict[str, Any]:
    for name, section in _PYTEST_SETTINGS.items():
        # pytest reports a file that it cannot read better than lockgen could.
        with suppress(
            BadInput, ValueError, KeyError, TypeError, AttributeError, configparser.Error
        ):
            text = read_text(root / name)
            if name.endswith(".toml"):
                data = tomllib.loads(text)
                table = data.get("tool", data)[section]
                return dict(table.get("ini_options", table))
            parser = configparser.RawConfigParser(strict=False)
            parser.read_string(text)
            return dict(parser[section])
    return {}
