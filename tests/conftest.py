import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

from support.index import Index  # noqa: E402
from support.project import Project  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def index():
    served = Index()
    yield served
    served.close()


@pytest.fixture
def other_index():
    served = Index()
    yield served
    served.close()


@pytest.fixture
def project(tmp_path, index):
    return Project.on_index(tmp_path / "project", index)
