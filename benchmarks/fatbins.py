"""The fatbin reader beside NVIDIA's own: `python benchmarks/fatbins.py CUOBJDUMP LIBRARY...`.

triton's wheel holds a cuobjdump, under triton/backends/nvidia/bin.
"""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from elftools.elf.elffile import ELFFile

from lockgen.inspectors.fatbin import FatbinScanner


def by_cuobjdump(program: str, library: str) -> Counter[tuple[str, str]]:
    found: Counter[tuple[str, str]] = Counter()
    for option, kind in (("--list-elf", "cubin"), ("--list-ptx", "ptx")):
        command = [program, "--all-fatbin", option, library]
        listing = subprocess.run(command, capture_output=True, text=True).stdout
        found.update((kind, each) for each in re.findall(rf"\.sm_(\d+a?)f?\.{kind}", listing))
    return found


def by_lockgen(library: str) -> Counter[tuple[str, str]]:
    """Of the sections that cuobjdump reads. Some libraries keep more GPU code among their data."""
    scanner = FatbinScanner()
    with open(library, "rb") as file:
        for section in ELFFile(file).iter_sections():
            if "fatbin" in section.name:
                scanner.feed(section.data())
    found: Counter[tuple[str, str]] = Counter()
    for entry, count in scanner.entries.items():
        found["ptx" if entry.ptx_version else "cubin", entry.architecture.rstrip("f")] += count
    return found


def main() -> int:
    program, *libraries = sys.argv[1:]
    agreed = 0
    for library in libraries:
        theirs, ours = by_cuobjdump(program, library), by_lockgen(library)
        agreed += bool(theirs) and theirs == ours
        verdict = "agree" if theirs == ours else f"differ: {theirs - ours} against {ours - theirs}"
        print(f"{Path(library).name}: {theirs.total()} entries, {verdict}")
    return int(agreed < len(libraries))


if __name__ == "__main__":
    sys.exit(main())
