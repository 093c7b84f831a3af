"""Requirements that name a place instead of a version: git, an archive, or a folder."""

import re
from urllib.parse import parse_qs

import msgspec
from packaging.requirements import Requirement

from lockgen.model.errors import Place
from lockgen.model.requirements import parse_requirement

ARCHIVE_SUFFIXES = (".whl", ".tar.gz", ".tgz", ".zip", ".tar.bz2", ".tar.xz")
_NAMED = re.compile(
    r"(?P<name>[A-Za-z0-9][\w.-]*) ?(?P<extras>\[[^\]]*\])? ?@ ?(?P<rest>(?:[\w+]+:|[./$]).*)"
)
_PLACE = re.compile(r"[a-z][a-z0-9+]*://|file:|\.|/|~|\$\{|[\w.-]+[/\\]")
# pip splits an editable's line as a shell would, so `.['dev']` and `'.'[dev]` are `.[dev]`.
_QUOTED_EXTRAS = re.compile(r"""['"]?\[[\w ,.'"-]*\]$""")
_PLACEHOLDER_NAME = "unnamed"


class Link(msgspec.Struct, frozen=True):
    location: str
    """As written, variables and all, without the fragment."""
    requirement: Requirement
    """Its extras and marker, and its name if `named`."""
    named: bool
    place: Place
    editable: bool = False
    subdirectory: str = ""
    sha256: str | None = None


def parse_link(text: str, place: Place, *, editable: bool = False) -> Link | None:
    """None for an ordinary requirement."""
    named = _NAMED.fullmatch(text)
    rest = named["rest"] if named else text
    location, _, marker = (part.strip() for part in rest.partition(";"))
    location = _QUOTED_EXTRAS.sub(
        lambda found: re.sub("['\"]", "", found[0]), location.strip("'\"")
    )
    if not (named or editable or _PLACE.match(location) or location.endswith(ARCHIVE_SUFFIXES)):
        return None
    location, _, fragment = location.partition("#")
    options = {key: values[0] for key, values in parse_qs(fragment).items()}
    egg = re.fullmatch(r"([\w.-]+?)(?:(?:==|-)\d[\w.]*)?(\[.*\])?", options.get("egg", ""))
    trailing = re.search(r"\[[\w ,.-]*\]$", location)
    name = (named and named["name"]) or (egg and egg[1]) or None
    extras = (named and named["extras"]) or (egg and egg[2]) or (trailing and trailing[0]) or ""
    if not location:
        raise ValueError("a path or URL is missing")
    return Link(
        location.removesuffix(trailing[0] if trailing else "").strip().replace("\\", "/"),
        parse_requirement(
            f"{name or _PLACEHOLDER_NAME}{extras}" + (f"; {marker}" if marker else "")
        ),
        name is not None,
        place,
        editable,
        options.get("subdirectory", ""),
        options.get("sha256"),
    )
