"""How two locks differ."""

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
    old = {name: pin.label for name, pin in before.pins.items()} if before else {}
    new = {name: pin.label for name, pin in after.pins.items()}
    return [
        Change(name, old.get(name), new.get(name))
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    ]
