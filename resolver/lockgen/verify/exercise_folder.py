"""Setting an exercise up in a folder of its own, cut off from the network."""

import json
import socket
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from lockgen.rules.exercises import Exercise

_SUPPORT = Path(__file__).with_name("exercise_support.py")


def write_exercise(
    folder: Path,
    exercise: Exercise,
    versions: Mapping[str, str | None],
    requested: Collection[str],
    extras: Collection[str],
) -> Path:
    """Gives the script, whose name cannot hide the package that it imports."""
    facts = {"versions": versions, "requested": sorted(requested), "extras": sorted(extras)}
    (folder / "exercise.json").write_text(json.dumps(facts), encoding="utf-8")
    (folder / "exercise.py").write_bytes(_SUPPORT.read_bytes())
    script = folder / f"exercise_{exercise.name.replace('-', '_')}.py"
    script.write_text(exercise.source, encoding="utf-8")
    return script


@contextmanager
def without_network() -> Iterator[dict[str, str]]:
    """Variables that send HTTP to a port which refuses it, in any language and subprocess."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
        yield variables | {name.upper(): value for name, value in variables.items()}
