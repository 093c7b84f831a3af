"""`audit` beside pip-audit: `python benchmarks/audit.py DUMP.zip PINS...`, with both installed.

Both ask one server on loopback, which holds the records of the dump. PINS are files of `==` lines.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from packaging.version import Version
from pip_audit._service import OsvService, ResolvedDependency

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.osv import Osv

Found = set[tuple[str, str]]


def by_pip_audit(url: str, pins: Path) -> Found:
    found = set()
    with TemporaryDirectory() as cache:
        service = OsvService(Path(cache), osv_url=f"{url}/v1/query")
        # It would send a build tag along, which no record lists.
        for name, version in re.findall(r"(?m)^([\w.-]+)==([^\s+;]+)", pins.read_text()):
            dependency, results = service.query(ResolvedDependency(name, Version(version)))
            names = (id for each in results for id in (each.id, *each.aliases))
            found |= {(dependency.canonical_name, id) for id in names}
    return found


def by_lockgen(url: str, pins: Path) -> tuple[Found, int]:
    """With the number of advisories, where aliases count once."""
    command = [sys.executable, "-m", "lockgen", "audit", "--json", "--advisories", url, pins]
    done = subprocess.run(command, capture_output=True, text=True)
    listed = json.loads(done.stdout)["vulnerabilities"]
    return {(e["package"], id) for e in listed for id in (e["id"], *e["aliases"])}, len(listed)


def main() -> int:
    dump, *files = map(Path, sys.argv[1:])
    with ZipFile(dump) as archive:
        server = Osv(json.loads(archive.read(name)) for name in archive.namelist())
    differing = 0
    for pins in files:
        theirs, (ours, count) = by_pip_audit(server.url, pins), by_lockgen(server.url, pins)
        differing += theirs != ours
        verdict = "agree" if theirs == ours else f"differ: {theirs - ours} against {ours - theirs}"
        print(f"{pins}: {count} advisories, {verdict}", flush=True)
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
