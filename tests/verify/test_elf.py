"""Reading shared libraries, sound and damaged."""

import random
import struct
import tracemalloc
from collections import Counter

import pytest

from lockgen.verify.elf import Dynamic, InvalidElf, read_dynamic, read_symbols
from support.shared_libraries import shared_library

SHT_DYNSYM = 11


@pytest.fixture
def sound():
    return shared_library(
        soname="liba.so.1", needs=("libb.so.2",), exports=("own",), calls=("far",), weak=("maybe",)
    )


def section_offsets(library):
    (start,), (count,) = (
        struct.unpack_from("<Q", library, 40),
        struct.unpack_from("<H", library, 60),
    )
    return range(start, start + 64 * count, 64)


def test_what_a_library_needs_and_exports(sound, tmp_path):
    (path := tmp_path / "liba.so").write_bytes(sound)
    assert read_dynamic(path) == Dynamic("liba.so.1", ("libb.so.2",), ())
    assert read_symbols(path).undefined == {"far"}
    assert {"own", "use"} <= read_symbols(path).exported


@pytest.mark.slow
def test_a_damaged_file_gives_an_answer_or_its_own_error(sound, tmp_path):
    chance, path, outcomes = random.Random(1), tmp_path / "damaged.so", Counter()
    # Most of the file is padding, so the damage goes to the headers and tables.
    places = [*range(1024), *range(section_offsets(sound).start - 1024, len(sound))]
    path.write_bytes(sound)
    read_dynamic(path)  # the import does not count as memory
    tracemalloc.start()
    try:
        for number in range(150):
            data = bytearray(sound)
            for place in chance.sample(places, chance.choice([1, 8, 60])):
                patch = chance.choice(
                    [b"\0", b"\xff" * 8, b"\xff\xff\xff\x7f", chance.randbytes(2)]
                )
                data[place : place + len(patch)] = patch
            path.write_bytes(data[: chance.choice(places)] if number % 5 == 0 else data)
            try:
                chance.choice([read_dynamic, read_symbols])(path)
                outcomes["answer"] += 1
            except InvalidElf:
                outcomes["error"] += 1
        assert tracemalloc.get_traced_memory()[1] < 32 * 2**20
    finally:
        tracemalloc.stop()
    assert min(outcomes["answer"], outcomes["error"]) > 20


def test_overlapping_names_cannot_multiply_the_work(sound, tmp_path):
    data, headers = bytearray(sound), section_offsets(sound)
    header = next(at for at in headers if struct.unpack_from("<I", data, at + 4) == (SHT_DYNSYM,))
    (link,) = struct.unpack_from("<I", data, header + 40)
    symbols = b"".join(struct.pack("<IBxH16x", start, 0x10, 0) for start in range(10_000))
    for at, table in ((header, symbols), (headers[link], b"x" * 10_000 + b"\0")):
        struct.pack_into("<QQ", data, at + 24, len(data), len(table))
        data += table
    (path := tmp_path / "overlap.so").write_bytes(data)
    with pytest.raises(InvalidElf, match="overlap"):
        read_symbols(path)
