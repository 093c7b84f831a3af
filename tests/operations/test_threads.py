"""Operations take a project root, and need neither the current directory nor the main thread."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lockgen.inputs.settings import Settings
from lockgen.model.progress import Progress
from lockgen.operations.bot import BotOptions, run_bot
from lockgen.operations.lock import LockOptions, lock
from lockgen.operations.verify import VerifyLockOptions, verify
from lockgen.operations.why import why
from lockgen.system.cache import Cache
from lockgen.system.context import Context
from support.distributions import core_metadata, wheel
from support.project import Project


@pytest.mark.slow
def test_two_projects_at_once(index, tmp_path, monkeypatch):
    index.add("app 1.0")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv-cache"))
    context = Context(Cache(tmp_path / "cache"), Progress())
    folder = Path("lockfiles/linux")

    def work(name):
        project = Project(tmp_path / name, {})
        filename, content = wheel(name, "1.0", core_metadata(name, "1.0"))
        project.write(f"wheels/{filename}", content)
        project.write("requirements.in", f"-r more/base.txt\n-f wheels\n{name}")
        project.write("more/base.txt", "app")
        project.write("probe.py", f"import app, {name}; open('requirements.in')")
        root, flags = (
            project.folder,
            Settings(target="linux", index_url=index.url, probe="probe.py"),
        )
        lock(root, LockOptions(flags), context)
        level = verify(root, VerifyLockOptions(folder), context).evidence.level
        (report,) = run_bot(root, BotOptions(dry_run=True), context)
        return (
            project.pins(),
            level,
            why(root, "app", folder, context).needed_by,
            report.proposal.status,
        )

    with ThreadPoolExecutor() as pool:
        results = dict(zip(["first", "second"], pool.map(work, ["first", "second"]), strict=True))
    for name, result in results.items():
        assert result == (
            {"app": "1.0", name: "1.0"},
            "probed",
            ["-r more/base.txt"],
            "nothing to ship",
        )
