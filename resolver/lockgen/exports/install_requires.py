"""The pins as a Python list, for a `setup.py`."""

import json
import re

from lockgen.exports.export import Export, ExportOptions
from lockgen.exports.origins import index_urls, is_local, variables
from lockgen.lockfile.pip_files import built_last
from lockgen.lockfile.record import Lock, Pin
from lockgen.model.requirements import with_extras
from lockgen.model.text import listed


def install_requires(lock: Lock, options: ExportOptions) -> Export:
    local = [name for name, pin in lock.pins.items() if pin.url and is_local(pin.url)]
    lines = [
        f"# Written by lockgen for {lock.target.name}.",
        "# In setup.py: setup(..., install_requires=INSTALL_REQUIRES)",
        "INSTALL_REQUIRES = [",
        *(
            _entry(name, pin)
            for name, pin in lock.pins.items()
            if name not in (*local, *built_last(lock))
        ),
        "]",
        "",
    ]
    notes = []
    if local:
        notes.append(f"left out {listed(local)}: install_requires cannot name a local path")
    if later := built_last(lock):
        notes.append(
            f"left out {listed(later)}: install that afterwards, with --no-build-isolation"
        )
    if lock.overrides:
        notes.append("the lock has overrides, so pip may refuse these pins as conflicting")
    if index_urls(lock) or lock.indexes.find_links:
        notes.append("install_requires cannot name the lock's indexes: configure pip with them")
    if names := variables(lock):
        notes.append(f"pip does not fill in {listed(names)} within install_requires")
    return Export("\n".join(lines), tuple(notes))


def _entry(name: str, pin: Pin) -> str:
    url = pin.url
    if pin.file_url and not is_local(pin.file_url):
        # The list has no hashes, so only a URL keeps pip from taking a namesake. pip fills in
        # no variable here, and finds the login in its own configuration.
        url = re.sub(r"//[^/]*@", "//", pin.file_url, count=1)
    requirement = with_extras(name, pin.extras) + (f" @ {url}" if url else f"=={pin.version}")
    comment = "  # from the image" if pin.origin == "image" else ""
    return f"    {json.dumps(requirement)},{comment}"
