"""Releases whose metadata pip refuses from 24.1 on. The lock brings a pip that installs them."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from lockgen.derived.pinned import Pinned, derived_rule, only
from lockgen.model.declarations import is_only_a_slip
from lockgen.model.releases import Release
from lockgen.model.requirements import parse_requirement
from lockgen.model.text import one_line
from lockgen.rules.rule import Case
from lockgen.rules.scope import ActiveCase

_LENIENT_PIP = "pip<24.1"
_LENIENT_BUILD_TOOLS = ("setuptools<66", "wheel<0.39")
_FIRST_PYTHON_OF_STRICT_PIP = (3, 8)


def old_metadata_rules(pinned: Pinned, release: Release) -> Iterator[ActiveCase]:
    texts = pinned.provider.metadata(release).malformed
    if pinned.request.interpreter.version.release < _FIRST_PYTHON_OF_STRICT_PIP:
        # Every pip for this Python is lenient, but verification installs with uv.
        texts = tuple(text for text in texts if not is_only_a_slip(text))
    if not (texts and pinned.explores):
        return
    subject = (release.name,) if release.url else only(release).packages
    case = Case(subject, (_LENIENT_PIP, *(_LENIENT_BUILD_TOOLS if release.needs_build else ())))
    # Even pins that hold that pip already need the rule, which changes how they are installed.
    if any(each.case == case for each in pinned.request.cases):
        return
    reason = f"{release} declares `{one_line(texts[0])}`, which only {_LENIENT_PIP} accepts."
    lenient = parse_requirement(_LENIENT_PIP).specifier.filter(pinned.provider.versions("pip"))
    if not any(lenient):
        advice = "The index has no such pip to lock, so bring your own."
        yield derived_rule(
            "metadata", release, Case(subject), reason, advice=advice, strength="advisory"
        )
        return
    active = derived_rule("metadata", release, case, reason)
    yield replace(active, rule=msgspec.structs.replace(active.rule, for_build=True))
