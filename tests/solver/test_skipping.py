"""Long walks through releases that fail alike."""

import pytest

RELEASES = 400


def add_history(index, sound):
    """`sound` are the releases of core that take the old lib."""
    index.metadata_files = True
    index.add("lib 1")
    index.add("lib 2")
    for number in range(1, RELEASES + 1):
        index.add(f"client {number}", f"core=={number}")
        index.add(f"core {number}", "lib" if number in sound else "lib>=2")


@pytest.mark.slow
@pytest.mark.parametrize("last", [1, 237])
def test_the_walk_ends_on_the_newest_sound_release_and_reads_few(project, index, last):
    add_history(index, range(1, last + 1))
    project.lock("client\ncore\nlib<2")
    assert project.pins() == {"client": str(last), "core": str(last), "lib": "1"}
    assert sum(path.endswith(".metadata") for path in index.requests) < RELEASES


@pytest.mark.slow
def test_a_lone_sound_release_is_found_before_anything_is_refused(project, index):
    add_history(index, [71])
    project.lock("client\nlib<2")
    assert project.pins()["core"] == "71"
