"""The lock's probe, made ready to run in a job."""

import posixpath
from pathlib import Path

from lockgen.exports.export import JobProbe
from lockgen.inputs.code_files import files_under
from lockgen.inputs.probe import JOB_PASSED_IT, probe_digest, probe_scripts, probe_words
from lockgen.lockfile.record import Lock
from lockgen.model.errors import BadInput, Place
from lockgen.system.locations import relative


def job_probe(lock: Lock, project: Path) -> JobProbe:
    """It takes along the scripts that it names, and the Python files of the `code` setting."""
    probe = lock.settings.probe
    if probe is None:
        raise BadInput("this lock has no probe", "give it one with `lockgen --probe`")
    if (digest := probe_digest(probe, project)) is None:
        raise BadInput("the probe is not a file", place=Place(probe))
    code = (file for path in lock.settings.code for file in files_under(project / path))
    names = [
        *probe_scripts(probe, project),
        *(relative(f, project) for f in code if f.suffix == ".py"),
    ]
    scripts = {posixpath.normpath(name): (project / name).read_bytes() for name in names}
    if outside := [name for name in scripts if name.startswith(("../", "/"))]:
        raise BadInput(f"a job cannot take {outside[0]} from outside the project")
    words = probe_words(probe, project)
    runner = {".py": ["python3"], ".sh": ["bash"]}.get(Path(words[0]).suffix, [])
    words = ["python3", *words[1:]] if words[0] == "python" else [*runner, *words]
    return JobProbe(words, scripts, JOB_PASSED_IT + digest)
