"""Resolver scenarios in uv's format, served by a real index: ours, and uv's if there is a copy."""

import os
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support.distributions import core_metadata
from support.project import SHARED

OURS = Path(__file__).with_name("scenarios")
FOLDER = Path(os.environ.get("LOCKGEN_SCENARIOS", SHARED / "scenarios"))
POLICY = {
    "python-less-than-current": "pip honours an upper bound on Python, so lockgen must too",
    "python-patch-override-no-patch": "a bare 3.9 means a late patch of it, not 3.9.0",
}


def scenarios():
    if not (theirs := list(FOLDER.glob("*/*.toml"))):
        reason = f"uv's scenarios are not in {FOLDER}: set LOCKGEN_SCENARIOS to uv's test/scenarios"
        yield pytest.param(None, id="uv", marks=pytest.mark.skip(reason=reason))
    for path in sorted([*OURS.glob("*.toml"), *theirs]):
        scenario = tomllib.loads(path.read_text())
        if not scenario.get("resolver_options", {}).get("universal"):
            reason = POLICY.get(scenario["name"])
            marks = [pytest.mark.xfail(reason=reason, strict=True)] if reason else []
            yield pytest.param(scenario, id=scenario["name"], marks=marks)


def publish(index, name, version, spec):
    requires, extras = list(spec.get("requires", [])), spec.get("extras", {})
    for extra, needs in extras.items():
        for need in map(Requirement, needs):
            marker, need.marker = f"({need.marker}) and " if need.marker else "", None
            requires.append(f"{need}; {marker}extra == '{extra}'")
    listing = {"python": spec.get("requires_python", ">=3.12"), "yanked": spec.get("yanked", False)}
    for tag in spec.get("wheel_tags", ["py3-none-any"]) if spec.get("wheel", True) else []:
        index.add(f"{name} {version}", *requires, extras=extras, tag=tag, **listing)
    if spec.get("sdist", True):
        metadata = core_metadata(name, version, requires, extras, listing["python"])
        index.add_source(f"{name} {version}", {"PKG-INFO": metadata}, **listing)


@pytest.mark.parametrize("scenario", list(scenarios()))
def test_scenario(scenario, index, project):
    for name, package in scenario.get("packages", {}).items():
        for version, spec in package["versions"].items():
            publish(index, name, version, spec)
    options, expected = scenario.get("resolver_options", {}), scenario["expected"]
    lines = list(scenario["root"]["requires"])
    lines += [f"--no-binary {name}" for name in options.get("no_binary", [])]
    lines += [f"--only-binary {name}" for name in options.get("no_build", [])]
    lines += ["--pre"] if options.get("prereleases") else []
    python = options.get("python") or scenario.get("environment", {}).get("python", "3.12")

    code = 0 if expected["satisfiable"] else 1
    project.lock("\n".join(lines), "--python", python, "--no-rules", code=code)

    if expected["satisfiable"] and expected.get("packages"):
        assert project.pins() == expected["packages"]
    for name in expected.get("unvisited", []):
        assert f"/simple/{name}/" not in index.requests
