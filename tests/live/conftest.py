import os
from pathlib import Path

import pytest

from support.gitea import GiteaServer
from support.project import Project


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.live)


@pytest.fixture
def real(tmp_path):
    """A project on pip's real index, sharing the user's caches: torch is too large to refetch."""
    return Project(tmp_path / "project", {**os.environ, "UV_PYTHON_DOWNLOADS": "never"})


@pytest.fixture(scope="session")
def gitea():
    server = GiteaServer()
    yield server
    server.close()
