"""Libraries that glibc 2.41 refuses to load."""

import struct

import pytest

from support.shared_libraries import shared_library

NEW_GLIBC = "--glibc", "2.41"
TAG = "py3-none-manylinux_2_17_x86_64"


def library(stack):
    return shared_library(flags=(f"-Wl,-z,{stack}",))


@pytest.fixture
def publish(index):
    def add(release, stack, tag=TAG, **options):
        files = {"engine/libcore.so": library(stack), "engine/libnotes.so": "INPUT(libcore.so)"}
        index.add(release, tag=tag, files=files, **options)

    return add


def test_an_older_glibc_loads_it(publish, project):
    publish("engine 1.0", "execstack")
    project.lock("engine==1.0", "--glibc", "2.40")
    assert project.pins() == {"engine": "1.0"}


@pytest.mark.parametrize("tag", [TAG, "py3-none-any"])
def test_a_pin_is_refused_with_the_first_release_that_loads(publish, project, tag):
    for version, stack in ("1.0", "execstack"), ("1.1", "execstack"), ("1.2", "noexecstack"):
        publish(f"engine {version}", stack, tag)
    text = project.lock("engine==1.0", *NEW_GLIBC, code=1).text
    assert "engine/libcore.so asks for an executable stack" in text
    assert "change engine==1.0 to engine==1.2" in text
    project.lock("engine==1.0", *NEW_GLIBC, "--ignore-rule", "wheel-stack-engine")
    pins = project.write("pins.txt", "engine==1.1")
    assert "wheel-stack-engine" in project.run("check", pins, *NEW_GLIBC, code=1).text


def test_an_earlier_release_of_the_same_major_will_do(publish, project):
    for version, stack in ("1.0", "noexecstack"), ("1.1", "execstack"), ("1.2", "execstack"):
        publish(f"engine {version}", stack)
    project.lock("engine", *NEW_GLIBC)
    assert project.pins() == {"engine": "1.0"}


def test_another_python_comes_before_an_earlier_major(publish, project):
    publish("engine 0.1", "noexecstack")
    publish("engine 1.0", "execstack")
    publish("engine 1.1", "noexecstack", python=">=3.10")
    text = project.lock("engine", *NEW_GLIBC, "--python", "3.9", code=1).text
    assert "--python 3.10" in text


def test_headers_that_are_out_of_reach_are_a_gap(index, project):
    moved = bytearray(library("noexecstack"))
    struct.pack_into("<Q", moved, 32, 2**30)
    index.add("engine 1.0", tag=TAG, files={"engine/libcore.so": bytes(moved)})
    text = project.lock("engine", *NEW_GLIBC).text
    assert "whether this glibc loads the libraries of engine could not be checked" in text


def test_a_library_that_says_nothing_gets_the_default_of_x86(index, project):
    silent = library("noexecstack").replace(struct.pack("<I", 0x6474E551), bytes(4))
    index.add("engine 1.0", tag=TAG, files={"engine/libcore.so": silent})
    assert "executable stack" in project.lock("engine", *NEW_GLIBC, code=1).text
