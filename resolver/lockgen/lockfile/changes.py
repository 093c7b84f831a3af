"""How two locks differ."""

from collections.abc import Iterator

import msgspec

from lockgen.lockfile.record import Lock


class Change(msgspec.Struct, frozen=True):
    name: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.before and self.after:
            return f"{self.name} {self.before} -> {self.after}"
        return (
            f"{self.name} {self.after} added"
            if self.after
            else f"{self.name} {self.before} removed"
        )


def changes(before: Lock | None, after: Lock) -> list[Change]:
    """The pins that were added, removed or moved, in order of name."""
    old = {name: pin.label for name, pin in before.pins.items()} if before else {}
    new = {name: pin.label for name, pin in after.pins.items()}
    return [
        Change(name, old.get(name), new.get(name))
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    ]


def changed_files(before: Lock | None, after: Lock) -> Iterator[tuple[str, str]]:
    """The package and name of each file that both locks hold, with different hashes."""
    for name, pin in after.pins.items():
        old = before.pins.get(name) if before else None
        if old and old.url == pin.url:
            for filename, digest in pin.files.items():
                if old.files.get(filename, digest) != digest:
                    yield name, filename
