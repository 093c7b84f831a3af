"""Does reading agree with running? `python benchmarks/api_runtime.py [MODULE...]`.

uv installs an old and a new release of each library, and Python says which modules, names, members
and keywords each has. A removal is seen if reading finds it in the old one and misses it in the
new one. A false alarm is what both have, and reading finds in only one.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from exercises import environment
from packaging.version import Version

from lockgen.api.lookup import Lookup
from lockgen.api.report import Lack
from lockgen.api.summary import Call, Use
from lockgen.api.values import SOMETHING
from lockgen.api.verdicts import verdict
from lockgen.checks.api_reader import ApiReader
from lockgen.inputs.settings import Settings
from lockgen.model.progress import Progress
from lockgen.rules.modules import known_distribution
from lockgen.session.session import Session
from lockgen.system.cache import Cache, default_cache_dir
from lockgen.system.context import Context
from lockgen.system.process import run, scrubbed_environment
from lockgen.system.sandbox import Confinement
from lockgen.system.workers import Workers
from lockgen.targets.target import Target
from lockgen.verify.exercise_folder import without_network
from lockgen.verify.site_packages import SitePackages

DAYS = {"3.10": "2022-06-01", "3.12": "2026-12-20"}
MODULES = "numpy pandas scipy sklearn matplotlib skimage PIL xgboost lightgbm networkx xarray"
Api = tuple[str, str, str]
"""A module, a path in it and a keyword. The later parts may be empty."""


def ask(python: Path, home: Path, command: str, module: str, *more: Path) -> list:
    script, out = Path(__file__).with_name("api_listing.py").absolute(), home / "answer.json"
    with without_network() as proxies:
        variables = scrubbed_environment() | proxies | {"HOME": str(home), "MPLBACKEND": "agg"}
        words = [python, script, command, module, out, *more]
        outcome = run(words, home, variables, 300, Confinement([home, python.parents[1]]))
    assert not outcome.trouble, outcome.output
    return json.loads(out.read_text())


def read(python: str, versions: dict[str, str], apis: list[Api]) -> Iterator[bool | None]:
    context, settings = Context(Cache(default_cache_dir()), Progress(), False), Settings()
    target = Target(name="t", python=python, glibc="2.35")
    with TemporaryDirectory() as folder, Session(Path(folder), settings, target, context) as s:
        releases = {name: s.provider.release(name, Version(v)) for name, v in versions.items()}
        reader = ApiReader(s.code, s.sources.reader, Workers(), context)
        lookup = Lookup(reader.environment(releases, Version(python)))
        for module, path, keyword in apis:
            kind = "call" if keyword or "." in path else "load" if path else "import"
            call = Call(0, (keyword,), True, True) if keyword else None
            found = verdict(lookup, Use(f"{module}:.{path}".rstrip("."), kind, 0, call), "")
            yield False if isinstance(found, Lack) else found is SOMETHING or None


def measure(module: str) -> Counter[str]:
    with ExitStack() as stack:
        home, pythons = Path(stack.enter_context(TemporaryDirectory())), {}
        for version, day in DAYS.items():
            pythons[version], install = stack.enter_context(environment(version))
            wanted = known_distribution(module) or module
            assert not install("--exclude-newer", day, wanted, "setuptools").trouble
        apis = ask(pythons["3.10"], home, "list", module)
        (asked := home / "asked.json").write_text(json.dumps(apis))
        is_kept = ask(pythons["3.12"], home, "has", module, asked)
        old, new = (read(v, SitePackages(p).versions, apis) for v, p in pythons.items())
        counts = Counter[str]()
        for api, kept, before, after in zip(apis, is_kept, old, new, strict=True):
            if kept is False:
                counts.update(removed=1, seen=int((before, after) == (True, False)))
            elif kept:
                counts["kept"] += 1
                if {before, after} == {True, False}:
                    counts["false"] += 1
                    print("  false alarm:", *api)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=MODULES.split(), metavar="MODULE")
    total, line = Counter[str](), "{seen} of {removed} removals seen, {false} of {kept} false"
    for module in parser.parse_args().modules:
        total.update(counts := measure(module))
        print(f"{module}:", line.format_map(counts), flush=True)
    print("all:", line.format_map(total))


if __name__ == "__main__":
    main()
