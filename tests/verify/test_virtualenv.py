"""The temporary environment that verification and repair fill."""

import sys
from pathlib import Path

from lockgen.verify.virtualenv import VirtualEnv
from support.distributions import core_metadata, wheel


def test_a_replaced_release_leaves_the_disk(tmp_path):
    def saved(name, version):
        filename, content = wheel(name, version, core_metadata(name, version))
        path = tmp_path / "wheels" / filename / filename
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    env = VirtualEnv(tmp_path / "lock", Path(sys.executable))
    assert not env.sync([saved("large", "1.0"), saved("small", "1.0")]).trouble
    for version in ("2.0", "3.0", "1.0"):
        assert not env.sync([saved("large", version)], {"small": "1.0"}).trouble
        on_disk = {each.name for each in env.folder.rglob("*.dist-info")}
        assert on_disk == {f"large-{version}.dist-info", "small-1.0.dist-info"}
