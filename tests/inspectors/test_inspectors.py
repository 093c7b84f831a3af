"""Reading binaries that anyone may have written."""

import contextlib
import io
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lockgen.index.zips import Malformed, TooExpansive, Zip
from lockgen.inspectors.contents import inspect_contents
from lockgen.inspectors.fatbin import FatbinScanner
from lockgen.inspectors.libraries import SAMPLE, THOROUGH, inspect_library
from lockgen.inspectors.numpy_abi import inspect_numpy_abi
from lockgen.model.wheel_facts import Kernels
from support.distributions import cuda_library, fatbin, wheel

LIBRARY = cuda_library("libcudart.so.12", cubins=[75, "90a", "100f"], ptx=[120]) + fatbin([80])
KERNELS = Kernels(("75", "80", "90a", "100f"), (("120", "8.7"),))


def archive_of(content, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as packed:
        packed.writestr("a/_C.so", content)
    return buffer.getvalue()


def opened(data):
    return Zip("test", len(data), lambda start, end: data[start:end])


@given(st.integers(1, len(LIBRARY)))
def test_a_fatbin_reads_the_same_in_pieces_of_any_size(size):
    scanner = FatbinScanner()
    for start in range(0, len(LIBRARY), size):
        scanner.feed(LIBRARY[start : start + size])
    assert (scanner.kernels(), scanner.containers) == (KERNELS, 2)


def test_nvccs_default_alone_is_no_kernel():
    scanner = FatbinScanner()
    scanner.feed(fatbin([52], [52]) + fatbin([70]))
    assert scanner.kernels() == Kernels(("70",))
    scanner.feed(fatbin([52, 60]))
    assert scanner.kernels() == Kernels(("52", "60", "70"))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_library(method):
    library = inspect_library(opened(archive_of(LIBRARY, method)), "a/_C.so", SAMPLE)
    assert (library.needed, library.kernels, library.is_whole) == (
        ("libcudart.so.12",),
        KERNELS,
        True,
    )


@pytest.mark.parametrize("damage", ["library", "archive"])
def test_damaged_bytes_give_an_answer_or_the_readers_own_error(damage):
    answers = 0
    for seed in range(1500):
        chance = random.Random(seed)
        data = bytearray(LIBRARY if damage == "library" else archive_of(LIBRARY))
        for _ in range(chance.randint(1, 8)):
            data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
        data = bytes(data[: chance.choice([None, chance.randrange(len(data))])])
        with contextlib.suppress(Malformed, TooExpansive):
            archive = opened(archive_of(data) if damage == "library" else data)
            for path in inspect_contents(archive).libraries:
                assert len(inspect_library(archive, path, THOROUGH).kernels.cubins) <= 5
            assert inspect_numpy_abi(archive) in ("unused", "unknown")
            answers += 1
    assert answers > 100


def test_a_member_that_expands_without_end_is_cut_short():
    archive = opened(archive_of(bytes(40 * 2**20)))
    assert sum(map(len, archive.stream("a/_C.so", 2**20))) < 5 * 2**20


@pytest.mark.parametrize(
    ("path", "text", "cuda", "torch"),
    [
        ("a/version.py", "__version__ = '0.25.0+cu128'", "12.8", None),
        ("a/cpp_lib.json", '{"version": {"cuda": 1208, "torch": "2.10.0+cu128"}}', "12.8", "2.10"),
        ("a/capi/build_and_package_info.py", "cuda_version = '13.0'", "13.0", None),
        ("a/version.py", "cuda = None", None, None),
    ],
)
def test_build_info(path, text, cuda, torch):
    data = wheel("a", "1", "", files={path: text, "a/_C.so": "x"})[1]
    contents = inspect_contents(opened(data))
    assert (contents.cuda, contents.torch) == (cuda, torch)
