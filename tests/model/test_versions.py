"""Bisecting a package's versions gives what packaging gives by looking at each."""

import itertools

import pytest
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from lockgen.model.versions import UnparsedVersions, allowed_bits, newer_than, position

RELEASES = ("0.9", "1", "1.0.1", "1.1", "1.10", "2.0.0", "1!1.0")
SUFFIXES = ("", ".dev1", "a1", "a1.dev0", "a1.post1", "rc2", ".post0", ".post1.dev1", ".post1")
TEXTS = ["".join(parts) for parts in itertools.product(RELEASES, SUFFIXES, ("", "+cu118", "+1"))]
EVERY = sorted(TEXTS, key=Version, reverse=True)
LISTS = [EVERY, EVERY[1::7], EVERY[100:101], []]


def check(text):
    try:
        specifier = SpecifierSet(text)
    except InvalidSpecifier:
        return 0
    for texts in LISTS:
        versions = UnparsedVersions(texts)
        bits = allowed_bits(versions, specifier)
        assert 0 <= bits < 2 ** len(texts)
        found = [each for n, each in enumerate(versions) if bits >> n & 1]
        assert found == list(specifier.filter(versions, prereleases=True)), text
    return 1


@pytest.mark.parametrize("operator", ["<", "<=", ">", ">=", "==", "!=", "~=", "==="])
def test_one_clause(operator):
    operands = [*TEXTS, "0", "1.0.0", "v1.1", "1.0-1", "3", "1.*", "1.0.*", "1.0.0.*", "1!1.*"]
    assert sum(check(operator + operand) for operand in operands) > 50


def test_several_clauses():
    assert all(map(check, ["", ">=1,<2,!=1.1.*", "~=1.0,!=1.0.1", ">2,<1", "==1.1,>=1.1a1"]))


def test_a_version_is_found_in_any_spelling():
    versions = UnparsedVersions(["2.0", "1.0+cu118", "1.0", "1.0rc1"])
    asked = ("3", "2", "1.5", "1.0.0", "1.0c1", "0.1")
    assert [position(versions, Version(each)) for each in asked] == [None, 0, None, 2, 3, None]
    assert newer_than(versions, Version("1")) == [Version("2.0"), Version("1.0+cu118")]
