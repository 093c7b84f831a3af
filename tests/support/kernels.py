"""Runs lockgen as under a kernel that lacks Landlock, namespaces or both, by a seccomp filter."""

import ctypes
import os
import platform
import struct
import sys

_UNSHARE = {"x86_64": 272, "aarch64": 97}[platform.machine()]
_LANDLOCK_CREATE_RULESET = 444
LACKS = {
    "all isolation": [],
    "only Landlock": [_UNSHARE],
    "only namespaces": [_LANDLOCK_CREATE_RULESET],
    "no isolation": [_UNSHARE, _LANDLOCK_CREATE_RULESET],
}


def command(kernel):
    return sys.executable, "-P", __file__, kernel


def _refuse(calls):
    load_the_number, jump_if_equal, answer = 0x20, 0x15, 0x06
    no_such_call, allow = 0x50000 | 38, 0x7FFF0000
    program = [(load_the_number, 0, 0, 0)]
    for call in calls:
        program += [(jump_if_equal, 0, 1, call), (answer, 0, 0, no_such_call)]
    program.append((answer, 0, 0, allow))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    libc, no_new_privileges, set_seccomp, with_a_filter = ctypes.CDLL(None), 38, 22, 2
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    assert libc.prctl(no_new_privileges, 1, 0, 0, 0) == 0
    assert libc.prctl(set_seccomp, with_a_filter, header, 0, 0) == 0


if __name__ == "__main__":
    _refuse(LACKS[sys.argv[1]])
    os.execv(sys.executable, [sys.executable, "-m", "lockgen", *sys.argv[2:]])
