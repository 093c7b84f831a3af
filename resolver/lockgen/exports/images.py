"""Choosing the container image that a lock is installed in."""

from lockgen.exports.export import ExportOptions
from lockgen.exports.origins import from_image
from lockgen.lockfile.pip_files import built_against_torch
from lockgen.lockfile.record import Lock
from lockgen.model.text import listed

# Nobody can register this host, so a forgotten placeholder never pulls a stranger's image.
PLACEHOLDER = "registry.invalid/replace-me"
DOCKER_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def choose_image(
    lock: Lock, options: ExportOptions, *, docker_hub: bool = True
) -> tuple[str, list[str]]:
    """The image, and what the user should know about it."""
    target = lock.target
    if options.image:
        return options.image, []
    if target.image:
        notes = []
        if "<" in target.image:
            notes.append(f"{target.image} holds a placeholder: give the full name with --image")
        if target.end_of_life:
            notes.append(
                f"the image's end of life is {target.end_of_life}; "
                "if it can no longer be pulled, name a copy with --image"
            )
        return target.image, notes
    needed = [f"{name} {lock.pins[name].version}" for name in from_image(lock)]
    needed += ["nvcc"] if built_against_torch(lock) else []
    if needed or not docker_hub:
        contents = listed([f"Python {target.python_minor}", *needed])
        return PLACEHOLDER, [f"{PLACEHOLDER} is a placeholder: --image needs one with {contents}"]
    image = f"python:{target.python_minor}"
    return image, [f"{target.name} names no image, so {image} is used; --image changes it"]
