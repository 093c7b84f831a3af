"""Running an installer or a stranger's build, away from the user's files and secrets."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from lockgen.model.errors import Inconclusive
from lockgen.model.secrets import is_secret_name, without_credentials
from lockgen.model.text import listed
from lockgen.system.process import Outcome, can_overlay, run, scrubbed_environment
from lockgen.system.sandbox import (
    ALLOW_PATHS,
    Confinement,
    allowed_paths,
    forbids_writing,
    has_namespaces,
)
from lockgen.system.scratch import scratch_folder
from lockgen.system.secret_files import secret_files

_FOR_BUILDING = (
    r"(?i:(https?|all|no)_proxy)|GIT_SSL_CAINFO|CC|CXX|C(XX|PP)?FLAGS|LDFLAGS|MAX_JOBS"
    r"|TORCH_CUDA_ARCH_LIST|FORCE_CUDA|RUSTUP_HOME|CARGO_NET_OFFLINE"
)
_LISTS_OF_TOOLS = (
    *(
        "PATH",
        "CONDA_PREFIX",
        "LD_LIBRARY_PATH",
        "CUDA_HOME",
        "CUDA_PATH",
        "RUSTUP_HOME",
        "CC",
        "CXX",
    ),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"),
)


def build_variables() -> dict[str, str]:
    variables = {"RUSTUP_HOME": str(Path.home() / ".rustup"), **scrubbed_environment(_FOR_BUILDING)}
    return {n: without_credentials(v) for n, v in variables.items() if not is_secret_name(n)}


def tool_folders() -> list[Path]:
    """Programs, libraries and certificates, which stay readable inside a hidden folder."""
    variables = {**os.environ, **build_variables()}
    texts = (variables.get(name, "") for name in _LISTS_OF_TOOLS)
    return [Path(each) for text in texts for each in text.split(os.pathsep) if each[:1] == "/"]


def run_apart(
    command: Sequence[str | Path],
    cwd: Path,
    writable: Sequence[Path],
    readable: Sequence[Path],
    seconds: float,
    more: Mapping[str, str] = {},
) -> Outcome:
    """Of the home, the current folder and the temporary one, it sees only tools and `readable`."""
    variables = {**build_variables(), **more}
    private = [Path.home(), Path(os.path.expanduser("~" + _account())), Path(tempfile.gettempdir())]
    # In a container, the current folder is often the root.
    hidden = [each for each in (*private, Path.cwd()) if each != Path("/")]
    with scratch_folder() as home, scratch_folder(writable[0].parent) as layers:
        confinement = Confinement(
            [home, *writable],
            [*hidden, *secret_files()],
            [*tool_folders(), *readable],
            layers if not forbids_writing() and can_overlay(layers.parent) else None,
        )
        variables |= {"HOME": str(home), "TMPDIR": str(home)}
        return run(command, cwd, variables, seconds, confinement)


def require_isolation(label: str) -> None:
    """Raises where the build of that source would be able to read a login."""
    if forbids_writing() or has_namespaces():
        return
    allowed = allowed_paths()
    exposed = [str(e) for e in secret_files() if not any(map(e.resolve().is_relative_to, allowed))]
    if exposed:
        raise Inconclusive(
            f"this kernel has no isolation, so the build of {label} could read {listed(exposed)}",
            f"if you trust it, set {ALLOW_PATHS}={os.pathsep.join(exposed)}",
        )


def _account() -> str:
    """Its home need not be `$HOME`."""
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return ""
