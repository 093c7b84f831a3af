"""The search for an edge, against a linear scan."""

from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from lockgen.model.edges import find_edge
from lockgen.model.releases import Release

VERSIONS = st.tuples(*[st.integers(0, 3)] * 3).map(lambda parts: Version("{}.{}.{}".format(*parts)))


@given(st.sets(VERSIONS, min_size=2, max_size=30), st.booleans(), st.booleans(), st.data())
def test_it_finds_what_a_linear_scan_finds(versions, newest_first, ends_free, data):
    faulty, *path = (Release("lib", v) for v in sorted(versions, reverse=newest_first))
    unknown_part = path[:-1] if ends_free else path
    free = path[data.draw(st.integers(0, len(unknown_part))) :]
    unjudged = [release for release in unknown_part if data.draw(st.integers(0, 4)) == 4]
    tried = []

    def is_free(release):
        tried.append(release)
        return None if release in unjudged else release in free

    judged = [release for release in [faulty, *path] if release not in unjudged]
    last_faulty = [release for release in judged if release not in free][-1]
    first_free = next((release for release in judged if release in free), None)
    assert find_edge(faulty, path, is_free, ends_free=ends_free) == (last_faulty, first_free)
    assert len(set(tried)) == len(tried)
    assert set(tried) <= set(unknown_part)
