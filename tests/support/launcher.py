"""Runs the real command in a fork of a process that has already imported it.

Starting Python and importing takes longer than most locks do, and the suite makes thousands.
"""

import gc
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import coverage


class Launcher:
    def __init__(self):
        pipe = subprocess.PIPE
        # -P: this folder's modules must not shadow the standard library's.
        self._server = subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, text=True
        )

    def run(self, arguments, folder, environment, input):
        """The exit code, stdout and stderr."""
        with tempfile.TemporaryDirectory() as scratch:
            streams = [Path(scratch, name) for name in ("stdin", "stdout", "stderr")]
            streams[0].write_text(input or "")
            order = [list(map(str, arguments)), str(folder), environment, list(map(str, streams))]
            print(json.dumps(order), file=self._server.stdin, flush=True)
            return int(self._server.stdout.readline()), *(each.read_text() for each in streams[1:])

    def close(self):
        self._server.communicate()


def serve():
    import lockgen
    from lockgen.cli.main import main

    for module in pkgutil.walk_packages(lockgen.__path__, "lockgen."):
        if module.name != "lockgen.__main__":
            import_module(module.name)
    import_module("packaging.metadata")
    import_module("lockgen.rules.loader").RuleBook(Path(__file__).parent)
    if measuring := coverage.Coverage.current():
        measuring.save()  # or every fork would save the imports' lines again
    gc.freeze()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        sys.argv[1:], folder, environment, streams = json.loads(line)
        for number, path in enumerate(streams):
            os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        main()


if __name__ == "__main__":
    serve()
