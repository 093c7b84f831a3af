"""lockgen as a user gets it: built from the last commit, and run away from the checkout."""

import pytest

from support.live import AS_OF
from support.project import REPOSITORY, UV

VERTEX_PINS = {
    "torch": "1.11.0",
    "transformers": "4.30.2",
    "accelerate": "0.20.3",
    "safetensors": "0.4.5",
    "setuptools": "68.0.0",
}
INSTALLED_AS = {"resolver/lockgen": "lockgen", "knowledge": "lockgen_knowledge"}


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)) for path in files if "__pycache__" not in path.parts}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_has_every_file_and_locks(real, tmp_path, source):
    clone = tmp_path / "clone"
    real.call("git", "clone", "-q", REPOSITORY, clone)
    expected = {package: files_in(clone / folder) for folder, package in INSTALLED_AS.items()}
    expected["lockgen_knowledge"].add("rules.json")
    product = f"git+{clone.as_uri()}"
    if source == "wheel":
        real.call(UV, "build", "-q", "-o", "dist", clone)  # by way of a source release
        (product,) = (real.folder / "dist").glob("*.whl")
    python = real.virtualenv()
    real.call(UV, "pip", "install", "-q", "-p", python, product)

    (site,) = python.parents[1].glob("lib/*/site-packages")
    assert {package: files_in(site / package) for package in expected} == expected
    real.environment.pop("PYTHONPATH", None)
    real.call(python.with_name("lockgen"), "--target", "vertex-t4", *AS_OF)
    assert real.pins("vertex-t4").items() >= VERTEX_PINS.items()
    assert real.record("vertex-t4")["pins"]["torch"]["origin"] == "image"
