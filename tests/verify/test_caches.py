"""Evidence is about the locked files, whatever has happened to a cache."""

import random

import pytest

from support.distributions import core_metadata, wheel
from support.project import UV

pytestmark = pytest.mark.slow
LOCK = "lockfiles/linux"


def test_an_edit_in_the_users_own_environment_is_not_verified(project, index):
    index.add("lib 1.0", code="raise ImportError('as published')")
    python = project.virtualenv()
    project.call(UV, "pip", "install", "-p", python, "-i", index.url, "lib")
    (module,) = project.folder.glob("env/lib/*/site-packages/lib/__init__.py")
    module.write_text("")
    assert "as published" in project.lock("lib", "--verify", code=1).stderr


def test_a_damaged_cache_costs_a_download_and_blames_no_package(project, index, tmp_path):
    index.add("lib 1.0")
    index.add("lib 2.0", code="import lib.part", files={"lib/part.py": ""})
    project.lock("lib", "--verify")
    entries = [p for kind in ("files", "bytecode") for p in tmp_path.glob(f"cache/v1/{kind}/*")]
    assert len(entries) == 2
    for path in entries:
        content = path.read_bytes()
        path.write_bytes(content[:40] + bytes(len(content) - 40))
    project.run("--repair")
    assert project.pins() == {"lib": "2.0"}
    assert not (project.folder / "lockgen-rules").exists()
    project.run("verify", LOCK, "--offline")


def test_the_cache_keeps_to_its_limit(project, index, tmp_path):
    for name in ("old", "new"):
        index.add_file(name, *big_wheel(name))
        project.lock(name, "--verify", LOCKGEN_CACHE_GB=str(1.5 / 1024))
    (kept,) = tmp_path.glob("cache/v1/files/*")
    assert [kept.name] == list(project.record()["pins"]["new"]["files"].values())


def big_wheel(name):
    ballast = {f"{name}/data": random.Random(0).randbytes(2**20)}
    return wheel(name, "1.0", core_metadata(name, "1.0"), files=ballast)
