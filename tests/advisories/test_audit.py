import json
from datetime import date

import msgspec
import pytest
from packaging.version import Version

from lockgen.advisories.records import Record
from support.osv import Osv, dump, record

LOCK = "lockfiles/linux"


@pytest.fixture
def osv(project):
    served = Osv()
    project.environment["LOCKGEN_ADVISORIES"] = served.url
    yield served
    served.close()


def audit(project, *arguments, code=1):
    return json.loads(project.run("audit", *arguments, "--json", code=code).stdout)


def verdicts(report):
    return {each["id"]: each["verdict"] for each in report["vulnerabilities"]}


@pytest.mark.parametrize(
    ("events", "inside", "outside"),
    [
        ([("introduced", "0"), ("fixed", "2.0")], "0.0.1a1 1.9 2.0rc1 1.9+cu118", "2.0 2.0+cpu"),
        ([("introduced", "1"), ("last_affected", "2")], "1 2.0 2+cpu", "0.9 2.0.post1"),
        ([("introduced", "3"), ("introduced", "1"), ("fixed", "2")], "1.5 3 99", "0.5 2 2.9"),
        ([("introduced", "1"), ("introduced", "2"), ("fixed", "2"), ("fixed", "3")], "1 2", "3"),
        ([("introduced", "0"), ("last_affected", "2.6.0-cu124")], "2.5 2.6.0+cu124", "2.6.1 2.13"),
        ([("introduced", "2.6.0-cu124"), ("fixed", "2.7.1-NA")], "2.6.0 2.7", "2.5 2.7.1"),
        ([("introduced", "2.6.0+cu124"), ("fixed", "2.8.0-rc1-gpu")], "2.6.0", "2.5 2.8.0rc1"),
        ([("introduced", "1.0.2k"), ("limit", "3.0-final")], "1.0.2 2.9", "1.0.1 3.0"),
        ([("introduced", "1"), ("limit", "*")], "1 99", "0.9"),
    ],
)
def test_ranges(events, inside, outside):
    stored = record("A", "Some_Name", ["0"])
    ranges = [{"type": "ECOSYSTEM", "events": [{kind: text} for kind, text in events]}]
    stored["affected"][0] |= {"versions": [], "ranges": ranges}
    parsed = msgspec.convert(stored, Record)
    affected = [v for v in f"{inside} {outside}".split() if parsed.affects("some-name", Version(v))]
    assert affected == inside.split()


@pytest.mark.parametrize(
    ("versions", "pin", "code"), [(["1.0"], "1.0", 1), (["1.0"], "2.0", 0), ([], "2.0", 3)]
)
def test_a_range_that_ends_at_no_version(index, project, versions, pin, code):
    index.add(f"lib {pin}")
    stored = record("A", "lib", ["1.0"], fixed="3f2a9c1")
    stored["affected"][0]["versions"] = versions
    project.write("pins.txt", f"lib=={pin}")
    source = dump(project.folder / "osv.zip", [stored])
    said = project.run("audit", "--advisories", source, "pins.txt", code=code).text
    assert ("'3f2a9c1', which is not a version" in said) == (code == 3)


@pytest.mark.slow
@pytest.mark.parametrize("through", ["service", "dump"])
def test_pages_aliases_withdrawn_records_and_local_versions(project, osv, through):
    osv.page_size = 1
    osv.records = [
        record("GHSA-1", "torch", ["2.0.1"], aliases=["CVE-1"]),
        record("PYSEC-1", "torch", ["2.0.1"], aliases=["CVE-1"]),
        record("PYSEC-2", "torch", ["2.0.1"], withdrawn="2024-01-01T00:00:00Z"),
        record("PYSEC-3", "torch", ["2.0.1"]),
        record("PYSEC-4", "torch", ["1.0"], fixed="2.0.1"),
    ]
    source = osv.url if through == "service" else dump(project.folder / "all.zip", osv.records)
    project.write("freeze.txt", "torch==2.0.1+cu118\n")
    found = audit(project, "freeze.txt", "--advisories", source)["vulnerabilities"]
    assert [(e["id"], e["aliases"]) for e in found] == [
        ("PYSEC-1", ["CVE-1", "GHSA-1"]),
        ("PYSEC-3", []),
    ]


@pytest.mark.slow
def test_what_an_upgrade_fixes_is_apart_from_what_is_forced(project, index, osv):
    names = ["free", "ruled", "pinned", "late", "built-in", "unfixed"]
    for name in names:
        index.add(f"{name} 1.0")
        osv.records.append(record(f"V-{name}", name, ["1.0"], fixed="2.0"))
    project.rule("breaks", "ruled>=2")
    project.write("image.toml", '[fixed]\nbuilt-in = "1.0"')
    project.lock("\n".join(names).replace("pinned", "pinned<2"), target="image.toml")
    for name in names[:-1]:
        index.add(f"{name} 2.0", python=">=3.99" if name == "late" else None)
    expected = ["upgrade", "rule", "requirement", "python", "image", "no fix"]
    assert verdicts(audit(project)) == {f"V-{n}": v for n, v in zip(names, expected, strict=True)}
    said = project.run("audit", "lockfiles/image", code=1).stdout
    assert "free 1.0: upgrade to free 2.0" in said
    assert "requirements.in:3 asks for pinned<2" in said
    assert f"whose data is from {date.today()}" in said


def test_no_data_is_never_clean(project, index, osv):
    index.add("app 1.0")
    project.lock("app")
    assert "No advisory for 1 package" in project.run("audit").stdout
    osv.status = 404
    assert "answered 404" in project.run("audit", code=3).stderr
    old = dump(
        project.folder / "old.zip", [record("A", "x", ["1"], modified="2024-01-01T00:00:00Z")]
    )
    assert "ends on 2024-01-01" in project.run("audit", "--advisories", old, code=3).stdout
    project.run("audit", "--advisories", old, "--max-age", 36500)
    for name in ("absent.zip", dump(project.folder / "empty.zip", []), "requirements.in"):
        project.run("audit", "--advisories", name, code=3)
    osv.status = 200
    assert "not looked up" in project.run("audit", "requirements.in", code=3).stdout


def test_an_ignore_needs_a_reason_and_covers_aliases(project, osv):
    osv.records = [record("PYSEC-1", "app", ["1.0"], aliases=["CVE-1"])]
    project.write("freeze.txt", "app==1.0")
    project.run("audit", "freeze.txt", "--ignore", "CVE-1", code=2)
    assert verdicts(audit(project, "freeze.txt", "--ignore", "CVE-1=unused", code=0)) == {
        "PYSEC-1": "ignored"
    }
    project.write("pyproject.toml", '[tool.lockgen.ignore-advisories]\nCVE-1 = "never served"')
    assert "never served" in project.run("audit", "freeze.txt").stdout
    project.write("pyproject.toml", '[tool.lockgen.ignore-advisories]\nCVE-1 = ""')
    assert "pyproject.toml:2" in project.run("audit", "freeze.txt", code=2).stderr


def test_a_rule_prefers_an_unaffected_release_and_else_says_so(project, index, osv):
    for version in ("1.0", "1.1", "2.0"):
        index.add(f"lib {version}")
    project.rule("breaks", "lib>=2")
    osv.records = [record("PYSEC-1", "lib", ["1.1"], fixed="2.0")]
    project.lock("lib")
    assert project.pins() == {"lib": "1.0"}
    osv.records = [record("PYSEC-1", "lib", ["1.0", "1.1"], fixed="2.0")]
    assert "holds lib at 1.1, which has PYSEC-1" in project.run("-U").stdout
    osv.status = 404
    assert "vulnerable release could not be checked" in project.run("-U").stdout
    project.run("--check")


@pytest.mark.slow
def test_repair_prefers_an_unaffected_release(project, index, osv):
    index.add("app 1.0", "lib", code="from lib import old")
    index.add("lib 1.0", code="old = 1")
    index.add("lib 1.1", code="old = 1")
    index.add("lib 2.0")
    osv.records = [record("PYSEC-1", "lib", ["1.1"], fixed="2.0")]
    project.lock("app==1.0", "--repair")
    assert project.pins()["lib"] == "1.0"
    assert project.record()["evidence"]["level"] == "imported"


@pytest.mark.slow
def test_the_bot_takes_the_first_fix_without_the_cooldown(project, index, osv):
    index.add("lib 1.0")
    index.add("other 1.0")
    project.lock("lib\nother")
    for release in ("lib 1.1", "lib 1.2", "other 2.0"):
        index.add(release, day=str(date.today()))
    osv.records = [record("PYSEC-1", "lib", ["1.0"], fixed="1.1")]
    project.run("bot", "--dry-run", "--prepare", "saved.json")
    [proposal] = json.loads(project.read("saved.json"))["proposals"]
    assert proposal["title"] == "Fix linux: lib 1.0 has PYSEC-1"
    assert [pin["version"] for pin in proposal["lock"]["pins"].values()] == ["1.1", "1.0"]
    assert proposal["lock"]["evidence"]["level"] == "imported"


@pytest.mark.slow
def test_the_bot_proposes_no_fix_that_fails(project, index, osv):
    index.add("lib 1.0")
    project.lock("lib")
    index.add("lib 1.1", code="raise ImportError('broken')")
    osv.records = [record("PYSEC-1", "lib", ["1.0"], fixed="1.1")]
    assert "broken" in project.run("bot", "--dry-run", code=1).stdout
