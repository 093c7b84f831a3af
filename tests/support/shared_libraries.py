"""Real little shared libraries."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory


@cache
def shared_library(*, soname=None, needs=(), exports=(), calls=(), weak=(), flags=()):
    source = [f"void {name}(void) {{}}" for name in exports]
    source += [f"void {name}(void);" for name in calls]
    source += [f"void {name}(void) __attribute__((weak));" for name in weak]
    source.append(f"void use(void) {{ {''.join(f'{name}();' for name in (*calls, *weak))} }}")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in needs:
            (folder / name).write_bytes(shared_library(soname=name))
        command = ["gcc", "-shared", "-fPIC", "-nostdlib", "-Wl,--no-as-needed", "-o", "out"]
        command += [f"-Wl,-soname,{soname}"] if soname else []
        command += [*flags, *needs, "-x", "c", "-"]
        subprocess.run(command, input="\n".join(source), text=True, cwd=folder, check=True)
        return (folder / "out").read_bytes()
