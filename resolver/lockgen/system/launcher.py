"""A script that confines itself, runs one command, and leaves none of its processes behind.

`sandbox.py` starts it, inside new namespaces where it can. Its standard input is a pipe from
lockgen: a byte asks for the command's stacks, and the pipe's end means that lockgen has gone.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

CANNOT_CONFINE = "lockgen: cannot confine the command:"
_MS_BIND_TREE = 0x5000
_PR_SET_CHILD_SUBREAPER, _PR_CAP_AMBIENT, _PR_CAP_AMBIENT_CLEAR_ALL = 36, 47, 4
_OF_THE_KERNEL = tuple(map(Path, ("/dev", "/proc", "/sys", "/run")))


def _mount(source: str, target: Path, kind: str = "", flags: int = 0, options: str = "") -> bool:
    arguments = source.encode(), bytes(target), kind.encode(), flags, options.encode()
    return bool(ctypes.CDLL(None).mount(*arguments) == 0)


def _handle(path: Path) -> str:
    """A name for what is at `path` now, which outlasts whatever is mounted over it."""
    return f"/proc/self/fd/{os.open(path, os.O_PATH)}"


def _is_within(path: Path, folders: Sequence[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _mount_points() -> dict[Path, bool]:
    """Each with whether it holds files that can be changed."""
    found = {}
    for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
        fields = line.split()
        place = os.fsdecode(fields[4].decode("unicode_escape").encode("latin-1"))
        found[Path(place)] = fields[5].startswith(b"rw") and b" - autofs " not in line
    return found


def _whole_trees(folder: Path, mounts: dict[Path, bool], is_writable: bool) -> Iterator[Path]:
    """The largest folders with no mount inside, since an overlay would hide one."""
    is_writable = mounts.get(folder, is_writable)
    if folder in _OF_THE_KERNEL:
        return
    if not any(place != folder and place.is_relative_to(folder) for place in mounts):
        yield from [folder] if is_writable else []
        return
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _whole_trees(Path(entry), mounts, is_writable)


def _overlay(layers: Path, project: Path | None) -> list[Path]:
    """Sends every write to `layers`. Gives the folders for which that worked."""
    trees = list(_whole_trees(Path("/"), _mount_points(), True))
    if project and os.geteuid():
        # In a user namespace, an overlay cannot write below a folder that is somebody else's.
        for path in (project, *(each.resolve() for each in project.iterdir() if each.is_symlink())):
            lineage = (each for each in (*reversed(path.parents), path) if os.path.isdir(each))
            own = next((each for each in lineage if each.stat().st_uid == os.geteuid()), None)
            trees += [own] if own and _is_within(own, trees) else []
    handles, above, covered = {}, _handle(layers), []
    for tree in sorted(set(trees)):
        with suppress(OSError):
            handles[tree] = _handle(tree)
    for number, (tree, lower) in enumerate(handles.items()):
        upper, work = Path(above, f"upper{number}"), Path(above, f"work{number}")
        work.mkdir()
        upper.mkdir()
        upper.chmod(os.stat(lower).st_mode | 0o700)
        options = f"lowerdir={lower},upperdir={upper},workdir={work}"
        # Only real root may have the first, with which existing folders can be renamed.
        choices = (f"{options},{each}" for each in ("redirect_dir=on", "userxattr"))
        if any(_mount("overlay", tree, "overlay", options=each) for each in choices):
            covered.append(tree)
    return covered


def _rebind(path: Path, handle: str) -> None:
    if os.path.isdir(handle):
        path.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    if not _mount(handle, path, flags=_MS_BIND_TREE):
        raise OSError(f"cannot mount {path}")


def _hide(path: Path) -> None:
    empty = ("tmpfs", path, "tmpfs", 0) if path.is_dir() else (os.devnull, path, "", _MS_BIND_TREE)
    if not _mount(*empty):
        raise OSError(f"cannot hide {path}")


def _arrange_mounts(plan: dict[str, Any]) -> list[Path]:
    """Gives the folders in which writing has become harmless."""
    real = {path: _handle(path) for path in plan["writable"]}
    project = plan["project"] and Path(plan["project"])
    harmless = _overlay(Path(plan["layers"]), project) if plan["layers"] else []
    if project and not _is_within(project, harmless):
        raise OSError(f"cannot put an overlay on {project}")
    shown = {path: _handle(path) for path in plan["readable"] if _is_within(path, plan["hidden"])}
    # Outermost first, so that a secret inside a readable folder is hidden again.
    for path in sorted({*plan["hidden"], *shown, *real}):
        if handle := real.get(path) or shown.get(path):
            _rebind(path, handle)
        elif path.exists():
            _hide(path)
    return harmless


def _all_but(path: Path, hidden: Sequence[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds a secret is allowed entry by entry."""
    if path in hidden or path.is_symlink():
        return
    if not any(each.is_relative_to(path) for each in hidden):
        yield path
        return
    with suppress(OSError):
        for entry in path.iterdir():
            yield from _all_but(entry, hidden)


def _restrict(writable: Sequence[Path], readable: Sequence[Path], hidden: Sequence[Path]) -> None:
    from landlock import FSAccess, Ruleset

    ctypes.set_errno(0)  # the library takes any errno for a failure
    handled = FSAccess.all() & ~(FSAccess.EXECUTE | FSAccess.READ_DIR | FSAccess.IOCTL_DEV)
    ruleset = Ruleset(handled)
    # CUDA writes to its devices, and to /proc to name its threads.
    grants = [(path, handled) for path in (*writable, Path("/dev"), Path("/proc"))]
    for top in (Path("/"), *readable):
        grants += [(path, FSAccess.READ_FILE) for path in _all_but(top, hidden)]
    for path, rights in grants:
        with suppress(OSError):
            ctypes.set_errno(0)
            ruleset.allow(path, rules=rights if path.is_dir() else rights & FSAccess.all_file())
    ctypes.set_errno(0)
    ruleset.apply()


def _confine(plan: dict[str, Any]) -> None:
    for key in ("writable", "readable", "hidden"):
        plan[key] = list(map(Path, plan[key]))
    libc = ctypes.CDLL(None)
    libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    writable, hidden = plan["writable"], plan["hidden"]
    if plan["landlock"]:
        # Now, since the library may be in a folder that is about to be hidden.
        sys.path.append(plan["landlock"])
        import_module("landlock")
    if plan["has_namespaces"]:
        writable, hidden = [*writable, *_arrange_mounts(plan)], []
        libc.prctl(_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
    if plan["landlock"]:
        _restrict(writable, plan["readable"], hidden)


def _children() -> Iterator[int]:
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            if int(status.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                yield int(status.parent.name)


def _run(command: list[str], folder: str) -> int:
    child = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL)

    def watch() -> None:
        while os.read(0, 1):
            # Python's fault handler answers this signal with every thread's stack.
            os.kill(child.pid, signal.SIGABRT)
        os.kill(child.pid, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    while (ended := os.wait())[0] != child.pid:
        pass
    # Even a process that has left the session becomes a child once its parent is dead.
    while orphans := list(_children()):
        for orphan in orphans:
            os.kill(orphan, signal.SIGKILL)
            os.waitpid(orphan, 0)
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


def main() -> int:
    plan, command = json.loads(sys.argv[1]), sys.argv[2:]
    try:
        if sys.platform == "linux":
            _confine(plan)
    except Exception as error:
        print(CANNOT_CONFINE, error, flush=True)
        return 1
    try:
        return _run(command, plan["folder"])
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", flush=True)
        return 127


if __name__ == "__main__":
    os._exit(main())
