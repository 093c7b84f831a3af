import os
import uuid

import pytest

from support.bot import GIT
from support.forge_contract import BRANCH, ForgeContract, Site
from support.project import Project


class GiteaSite(Site):
    def __init__(self, folder, gitea):
        self._gitea, name = gitea, uuid.uuid4().hex[:12]
        repo, clone_url = f"{gitea.user}/{name}", gitea.new_repository(name)
        environment = os.environ | gitea.git_environment
        super().__init__(
            folder, "gitea", gitea.api_url, repo, gitea.narrow_token, clone_url, environment
        )
        gitea.wait_for_first_push(repo)

    def _api(self, method, path, fields=None):
        return self._gitea.api(method, f"/repos/{self.repo}{path}", fields)

    def merge(self, pull):
        self._gitea.wait_until(f"/repos/{self.repo}/pulls/{pull.number}", lambda p: p["mergeable"])
        self._api("POST", f"/pulls/{pull.number}/merge", {"Do": "squash"})

    def open_from_fork(self):
        self._gitea.api("POST", "/orgs", {"username": "strangers"})
        self._api("POST", "/forks", {"organization": "strangers"})
        self._api("POST", "/pulls", {"head": f"strangers:{BRANCH}", "base": "main", "title": "Hi"})

    def overflow_a_page(self):
        numbers = []
        for _ in range(self._gitea.page_size):
            pull = self.forge.open(BRANCH, "main", "Another", "One")
            self.forge.close(pull, "Closed")
            numbers.append(pull.number)
        return numbers


class TestGitea(ForgeContract):
    @pytest.fixture
    def site(self, tmp_path, gitea):
        return GiteaSite(tmp_path / "person", gitea)

    def test_git_accepts_the_login(self, site, tmp_path):
        user, password = site.forge.git_login(site.clone_url)
        url = site.clone_url.replace("://", f"://{user}:{password}@")
        stranger = Project(tmp_path / "stranger", os.environ | {"GIT_TERMINAL_PROMPT": "0"})
        assert "main" in stranger.call(*GIT, "-c", "credential.helper=", "ls-remote", url).stdout
