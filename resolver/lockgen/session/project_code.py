"""The code that a lock is for."""

from collections.abc import Iterable
from pathlib import Path

from lockgen.api.project import Project
from lockgen.inputs.code_files import find_code
from lockgen.inputs.probe import lacks_its_script, probe_words
from lockgen.inputs.settings import Settings
from lockgen.model.errors import BadInput, Place
from lockgen.model.requirements import UserRequirement
from lockgen.rules.exercises import built_in_exercise
from lockgen.system.cache import Cache


def project_code(
    root: Path, settings: Settings, requirements: Iterable[UserRequirement], cache: Cache
) -> Project:
    """The project's files and its probe, with the exercises of what it asks for."""
    if settings.probe and lacks_its_script(settings.probe, root):
        raise BadInput("the probe is not a file", place=Place(probe_words(settings.probe, root)[0]))
    exercises = {each.name: built_in_exercise(each.name) for each in requirements}
    sources = {name: each.source for name, each in sorted(exercises.items()) if each}
    return Project(root, find_code(root, settings), sources, cache)
