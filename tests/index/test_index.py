"""The index client, source releases and the cache."""

import contextlib
import gzip
import io
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lockgen.index.zips import Malformed, TooExpansive, Zip
from support.distributions import core_metadata, wheel

LINUX_312 = "cp312-cp312-manylinux_2_17_x86_64"
LINUX_37 = "cp37-cp37m-manylinux_2_17_x86_64"
BALLAST = {"big/data.bin": random.Random(0).randbytes(4 * 2**20)}


@pytest.mark.parametrize("html", [False, True])
@pytest.mark.parametrize("metadata_files", [False, True])
def test_a_large_wheel_is_not_downloaded(index, project, html, metadata_files):
    index.html, index.metadata_files = html, metadata_files
    index.add("big 1.0", "small", files=BALLAST)
    index.add("small 1.0")
    project.lock("big", "--no-wheel-facts")
    assert project.pins() == {"big": "1.0", "small": "1.0"}
    assert index.bytes_sent < (4000 if metadata_files else 2**19)


@pytest.mark.parametrize("html", [False, True])
def test_reading_the_code_of_a_large_wheel_leaves_its_data(index, project, html):
    index.html = html
    index.add("big 1.0", files=BALLAST)
    project.lock("big")
    assert index.bytes_sent < 2**20


def test_offline(index, project):
    index.add("app 1.0")
    assert "not in the cache" in project.lock("app", "--offline", code=3).stderr
    project.lock("app")
    index.requests.clear()
    project.lock("app", "--offline", "-U")
    assert index.requests == []


def test_find_links_folder_and_index_on_disk(project):
    for folder, name in (("wheels", "flat"), ("disk/nested", "nested")):
        filename, content = wheel(name, "1.0", core_metadata(name, "1.0"))
        project.write(f"{folder}/{filename}", content)
    project.lock("-f wheels\nflat\nnested", "--index-url", (project.folder / "disk").as_uri())
    assert project.pins() == {"flat": "1.0", "nested": "1.0"}
    assert "--find-links ../../wheels" in project.read("lockfiles/linux/requirements.txt")
    assert not any(str(project.folder).encode() in text for text in project.files().values())
    project.run("--check")


@pytest.mark.parametrize("way", ["url", "variable", "netrc", "pip.conf"])
def test_credentials_as_pip_takes_them(index, project, tmp_path, way):
    index.add("app 1.0")
    index.login = "me:s3cret"
    secret_url = index.url.replace("//", "//me:s3cret@")
    assert "answered 401" in project.lock("app", code=3).stderr
    if way == "url":
        result = project.lock("app", "--index-url", secret_url)
    elif way == "variable":
        result = project.lock(f"-i {index.url.replace('//', '//me:${WORD}@')}\napp", WORD="s3cret")
    elif way == "netrc":
        netrc = project.write("netrc", "machine 127.0.0.1 login me password s3cret")
        result = project.lock("app", NETRC=str(netrc))
    else:
        config = project.write("pip.conf", f"[global]\nindex-url = {secret_url}\n")
        result = project.lock("app", PIP_CONFIG_FILE=str(config), PIP_INDEX_URL="")
    stored = [p.read_bytes() for p in (tmp_path / "cache").rglob("*") if p.is_file()]
    for text in (result.text.encode(), *project.files().values(), *stored):
        assert b"s3cret" not in text


@pytest.mark.parametrize(
    "files",
    [
        {"PKG-INFO": core_metadata("old", "1.0", ["lib"])},
        {
            "src/old.egg-info/requires.txt": '[:python_version < "3"]\nnever\n\n'
            '[:python_version >= "3"]\nlib\n\n[docs]\nnever\n'
        },
        {"pyproject.toml": '[project]\nname = "old"\ndependencies = ["lib"]'},
        {"setup.cfg": "[options]\ninstall_requires =\n  lib\n"},
        {"setup.py": "open('ran', 'w')\nR = ['lib']\nsetup(name='old', install_requires=R)"},
    ],
)
def test_source_releases_are_read_not_run(index, project, files):
    index.add_source("old 1.0", files)
    index.add("lib 1.0")
    assert "assumed" not in project.lock("old").stdout
    assert project.pins() == {"lib": "1.0", "old": "1.0"}
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize(
    ("day", "tag", "version", "note"),
    [
        ("2023-06-01", "py3-none-any", "1.0", "(newest 2.0): 2.0 has wheels only for Python 3.12"),
        ("2019-01-01", "py3-none-any", "2.0", "installing it needs a compiler"),
        ("2019-01-01", LINUX_37, "1.0", "(newest 2.0): 2.0 has wheels only for Python 3.12"),
    ],
)
def test_a_near_wheel_or_the_last_for_the_target_beats_a_compiler(
    index, project, day, tag, version, note
):
    index.add("rusty 1.0", tag=tag, day=day)
    index.add("rusty 2.0", tag=LINUX_312)
    index.add_source("rusty 2.0")
    assert note in project.lock("rusty", "--python", "3.7").stdout
    assert project.pins() == {"rusty": version}


def test_a_conflict_is_not_escaped_to_an_ancient_release_that_compiles_another(index, project):
    index.add("engine 2.0", tag=LINUX_37)
    index.add("fast 1.0", tag=LINUX_37, day="2019-01-01")
    index.add_source("fast 1.0", day="2019-01-01")
    index.add("app 0.9", "fast", day="2019-01-01")
    index.add("app 2.0", "engine")
    said = project.lock("app", "--python", "3.12", code=1).stderr
    assert "engine 2.0 has wheels only for Python 3.7" in said


def test_a_missing_wheel_is_not_escaped_through_an_ancient_source(index, project):
    index.add_source("engine 0.1", day="2015-01-01")
    index.add("engine 2.0", tag=LINUX_312)
    result = project.lock("engine", "--python", "3.7", code=1)
    assert "engine 2.0 has wheels only for Python 3.12" in result.stderr
    assert "engine 0.1 is over two years behind" in result.stderr
    project.lock("engine==0.1", "--python", "3.7")


def test_an_unavoidable_old_pin_is_pointed_out(index, project):
    index.add("tracker 0.4", day="2018-01-01")
    index.add("tracker 14.0", "vanished")
    assert "tracker 0.4 (newest 14.0): it is years behind" in project.lock("tracker").stdout


@given(
    st.dictionaries(st.text("abc/.-", min_size=1), st.binary(), min_size=1),
    st.sampled_from([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]),
    st.booleans(),
    st.integers(0, 10**4),
)
def test_the_zip_reader_agrees_with_zipfile(members, method, zip64, damaged_byte):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.comment = b"made by a test"
        for name, content in members.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(content)
    data = bytearray(buffer.getvalue())

    def read(name):
        return Zip("test", len(data), lambda start, end: bytes(data[start:end])).member(name)

    assert {name: read(name) for name in members} == members
    assert read("absent") is None
    data[damaged_byte % len(data)] ^= 0xFF
    for name, content in members.items():
        with contextlib.suppress(Malformed, TooExpansive):
            assert read(name) in (content, None)


def test_a_compressed_page(index, project):
    def compressed(request):
        if (
            not request.path.startswith("/simple/")
            or "gzip" not in request.headers["Accept-Encoding"]
        ):
            return False
        kind, page = index.page("app")
        headers = {"Content-Type": kind, "Content-Encoding": "gzip"}
        return request.reply(200, gzip.compress(page.encode()), headers)

    index.add("app 1.0")
    index.interfere = compressed
    project.lock("app")
    assert project.pins() == {"app": "1.0"}


def test_two_spellings_of_a_version_are_one_release_and_a_non_version_is_none(index, project):
    index.add("app 1.0", tag="cp312-cp312-win_amd64")
    index.add("app 1.0.0")
    index.add("app latest")
    for flags in ((), ("--offline", "-U")):
        project.lock("app", *flags)
        assert list(project.record()["pins"]["app"]["files"]) == ["app-1.0.0-py3-none-any.whl"]


@pytest.mark.parametrize("architecture", ["x86_64", "aarch64"])
def test_a_wheel_is_found_among_those_for_other_processors(index, project, architecture):
    for each in ("s390x", "aarch64", "i686", "x86_64", "ppc64le"):
        index.add("app 1.0", tag=f"py3-none-manylinux_2_17_{each}")
    project.lock("app", "--architecture", architecture)
    wanted = f"app-1.0-py3-none-manylinux_2_17_{architecture}.whl"
    assert list(project.record()["pins"]["app"]["files"]) == [wanted]
