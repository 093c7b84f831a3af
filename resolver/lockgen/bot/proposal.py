"""What the preparing half hands to the publishing half.

Package code ran beside whatever wrote this, so it holds records and never files: the publisher
writes the files itself, and only where a lock or a learned rule belongs.
"""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from lockgen.lockfile.record import Lock
from lockgen.model.errors import BadInput, Place
from lockgen.model.schema import Strict
from lockgen.rules.rule import LEARNED, Rule
from lockgen.system.documents import read_text
from lockgen.system.files import replace_files


class ProposedRule(Strict, frozen=True):
    rule: Rule
    needs_probe: bool

    def __post_init__(self) -> None:
        self.rule.validate()
        if not self.rule.id.startswith(LEARNED):
            raise ValueError(f"'{self.rule.id}' is not a learned rule")


class Proposal(Strict, kw_only=True, frozen=True):
    folder: str
    status: Literal["upgrade", "nothing to ship", "failed"]
    exit_code: Annotated[int, Meta(ge=0, le=3)] = 0
    title: str
    body: str = ""
    replaces: str | None = None
    """The digest of the lock that the upgrade started from."""
    lock: Lock | None = None
    rules: tuple[ProposedRule, ...] = ()
    followers: "tuple[Proposal, ...]" = ()
    """For the locks that share this one's pins, which move in the same commit."""


class _Stored(Strict, frozen=True):
    format: Literal[1]
    proposals: list[Proposal]


def save_proposals(path: Path, proposals: list[Proposal]) -> None:
    replace_files(path.parent, {path.name: msgspec.json.encode(_Stored(1, proposals)).decode()})


def load_proposals(path: Path) -> list[Proposal]:
    """What `save_proposals` wrote. Raises `BadInput` for any other file."""
    try:
        return msgspec.json.decode(read_text(path), type=_Stored).proposals
    except msgspec.DecodeError as error:
        raise BadInput(
            f"not a proposal from `lockgen bot --prepare`: {error}", place=Place(path)
        ) from error
