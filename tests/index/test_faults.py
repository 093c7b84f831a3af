"""A bad network and a bad index. Each ends in the right lock or a clear error."""

import gzip
import io
import random
import socket
import struct
import tarfile
import time
import zipfile
from collections import Counter

import pytest

from support.distributions import wheel
from support.upgrades import RIGHT, lock_then_release

JSON = {"Content-Type": "application/vnd.pypi.simple.v1+json"}


@pytest.fixture
def locked(index, project):
    return lock_then_release(index, project)


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.close_connection = True
    request.rfile.close()
    request.connection.close()
    return True


def stall(request):
    request.connection.recv(1)
    request.close_connection = True
    return True


def cut_off(request):
    request.close_connection = True
    return request.reply(200, b'{"files": [', {**JSON, "Content-Length": 5000})


FAULTS = {
    "429": lambda request: request.reply(429, headers={"Retry-After": "0"}),
    "503": lambda request: request.reply(503, headers={"Retry-After": "0"}),
    "reset": reset,
    "stall": stall,
    "cut off": cut_off,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(index, project, locked, fault):
    seen = Counter()

    def first_time(request):
        seen[request.path] += 1
        return seen[request.path] == 1 and "lib" in request.path and FAULTS[fault](request)

    index.interfere = first_time
    project.run("-U")
    assert project.pins() == RIGHT


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_is_never_taken_for_a_missing_version(index, project, locked, fault):
    index.interfere = lambda request: "lib-2.0" in request.path and FAULTS[fault](request)
    assert "cannot fetch" in project.run("-U", code=3).stderr
    assert project.files() == locked


def test_retry_after_is_obeyed_or_refused(index, project, locked):
    arrivals = []

    def busy_once(request):
        arrivals.extend([time.monotonic()] * (request.path == "/simple/app/"))
        return len(arrivals) == 1 and "app" in request.path and request.reply(429, b"", wait)

    index.interfere, wait = busy_once, {"Retry-After": "1"}
    project.run("-U")
    assert arrivals[1] - arrivals[0] >= 1
    index.interfere = lambda request: request.reply(503, headers={"Retry-After": "3600"})
    assert "asks to wait 3600 s" in project.run("-U", code=3).stderr


def test_no_range_support(index, project):
    index.ranges = False
    index.add("big 1.0", files={"data": random.Random(0).randbytes(2**20)})
    project.lock("big")
    assert project.pins() == {"big": "1.0"}


def test_redirects_carry_no_credentials_to_another_host(index, other_index, project):
    other_index.add("app 1.0")
    index.interfere = lambda r: r.reply(302, headers={"Location": other_index.root + r.path})
    project.lock("app", "--index-url", index.url.replace("//", "//me:s3cret@"))
    assert (index.logins_seen, other_index.logins_seen) == ({"me:s3cret"}, {""})
    index.interfere = lambda request: request.reply(302, headers={"Location": request.path})
    assert "redirects more than" in project.run("-U", code=3).stderr


@pytest.mark.parametrize(
    ("body", "headers", "complaint"),
    [
        (b'{"files": [{"filename": 3}]}', JSON, "not a valid index page"),
        (b"<html>Please log in</html>", JSON, "not a valid index page"),
        (b"", {"Content-Type": "text/html"}, "not a valid index page"),
        (b'<html><a href="lib-1.0.tar.gz">x</a><a hre', {}, "not a valid index page"),
        (b'<html><a href="/sso">Please log in</a></html>', {}, "not a valid index page"),
        (b"\x89PNG", {"Content-Type": "image/png"}, "not an index page"),
        (b"", {**JSON, "Content-Length": 2**30}, "over the limit of 128 MB"),
    ],
)
def test_a_malformed_page(index, project, locked, body, headers, complaint):
    index.interfere = lambda r: r.path == "/simple/lib/" and r.reply(200, body, headers)
    assert complaint in project.run("-U", code=3).stderr
    assert project.files() == locked


@pytest.mark.parametrize(
    "content", [b"no zip", wheel("lib", "3.0", "Name: lib\nRequires-Dist: >>>")[1]]
)
def test_a_release_with_malformed_metadata_is_passed_over_aloud(index, project, locked, content):
    index.add_file("lib", "lib-3.0-py3-none-any.whl", content)
    assert "lib stops at 2.0: 3.0 has unreadable metadata" in project.run("-U").stdout
    assert "unreadable metadata" in project.lock("lib==3.0", code=1).stderr


def test_a_body_garbled_on_the_way_is_not_blamed_on_the_release(index, project, locked):
    name = "lib-2.0-py3-none-any.whl"
    index.files[name] = bytes(len(index.files[name]))
    assert "does not have the hash" in project.run("-U", code=3).stderr


def test_a_missing_metadata_file_falls_back_on_the_wheel(index, project, locked):
    index.metadata_files = True
    del index.files["app-2.0-py3-none-any.whl.metadata"]
    project.run("-U")
    assert project.pins() == RIGHT


def test_no_upload_times_under_as_of(index, project, locked):
    index.html = True
    assert "gives no upload time" in project.run("--as-of", "2024-06-01", code=3).stderr


def test_an_index_cannot_add_a_line_or_option(index, project):
    attack = "\n--extra-index-url http://127.0.0.1:1/"
    index.add("app 1.0", yanked=f"oops{attack}")
    index.add_file("app", f"app-2.0{attack}-py3-none-any.whl", b"")
    assert attack not in project.lock("app==1.0").text
    assert not any(b"extra-index" in text for text in project.files().values())
    index.projects["app"][0]["hashes"]["sha256"] += attack
    assert "malformed hash" in project.run(code=3).stderr
    index.projects["app"][0] |= {"url": (project.folder / "x").as_uri(), "hashes": {}}
    assert "points outside the web" in project.run(code=3).stderr


def test_archives_that_expand_without_end(index, project):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bomb-1.0.dist-info/METADATA", bytes(17 * 2**20))
    index.add_file("bomb", "bomb-1.0-py3-none-any.whl", packed.getvalue())
    assert "expands past the limit" in project.lock("bomb", code=3).stderr
    header = tarfile.TarInfo("tar-1.0/data")
    header.size = 3 * 2**30
    index.add_file("tar", "tar-1.0.tar.gz", gzip.compress(header.tobuf()))
    assert "expands past the limit" in project.lock("tar", code=3).stderr


def test_a_page_of_no_stated_length_that_ends_early(index, project, locked):
    def hang_up(request):
        request.close_connection = True
        return request.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n<body><a href="app-1.0.tar.gz">x</a>')

    index.interfere = hang_up
    assert "cut off" in project.run("-U", code=3).stderr


@pytest.mark.slow
def test_a_trickle_is_cut_short(index, project, locked):
    def trickle(request):
        request.reply(200, b"", {**JSON, "Content-Length": 10**6})
        for _ in range(2000):
            request.wfile.write(b" ")
            time.sleep(0.01)
        return True

    index.interfere = trickle
    assert "timed out" in project.run("-U", code=3, LOCKGEN_TIMEOUT="0.1").stderr


def test_a_page_of_endless_versions_is_refused_before_any_search(project, index):
    index.projects["a"] = [
        {"filename": f"a-{number}-py3-none-any.whl", "url": "x"} for number in range(50_001)
    ]
    assert "over the limit of 50,000 versions" in project.lock("a", code=3).stderr
