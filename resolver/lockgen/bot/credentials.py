"""Keeping the forge's token away from the code under test."""

import ctypes
import os
import socket
import sys

_VARIABLES = ("LOCKGEN_TOKEN", "GITHUB_TOKEN")
_SOCKET = "LOCKGEN_TOKEN_SOCKET"
_PR_SET_DUMPABLE = 4


def hide_token() -> None:
    """Start this command again with the token parked in a socket.

    Unsetting a variable is not enough: a child can read what its parent started with in /proc.
    A socket cannot be opened that way, and the token enters memory only when it is taken.
    """
    if sys.platform != "linux":
        return
    if token := _from_environment():
        sender, receiver = socket.socketpair()
        sender.sendall(token.encode())
        receiver.set_inheritable(True)
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in _VARIABLES and value.strip() != token
        }
        os.execve(sys.executable, sys.orig_argv, environment | {_SOCKET: str(receiver.fileno())})
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


def has_token() -> bool:
    return _SOCKET in os.environ or bool(_from_environment())


def take_token() -> str:
    """The forge's token. One that was parked on a socket can be taken only once."""
    if _SOCKET not in os.environ:
        return _from_environment()
    with socket.socket(fileno=int(os.environ.pop(_SOCKET))) as parked:
        return parked.recv(2**16).decode()


def _from_environment() -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in _VARIABLES)), "")
