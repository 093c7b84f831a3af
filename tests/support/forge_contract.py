"""What every forge must do. A subclass supplies the `site` fixture."""

import pytest

from lockgen.bot.forges.connect import connect
from lockgen.model.errors import BadInput, LockgenError
from support.bot import GIT
from support.project import Project

BRANCH = "lockgen/linux"


class Site:
    """A repository on a forge. Subclasses add `merge`, `open_from_fork` and `overflow_a_page`."""

    def __init__(self, folder, kind, api_url, repo, token, clone_url, environment):
        self.kind, self.api_url, self.repo, self.token = kind, api_url, repo, token
        self.clone_url = clone_url
        self.forge = connect(kind, api_url, repo, clone_url, token)
        self._person = Project(folder, environment)
        self.git("init", "-q", "-b", "main")
        self.push("main")

    def git(self, *arguments):
        return self._person.call(*GIT, *arguments).stdout.strip()

    def push(self, branch):
        self._person.write("file", self.git("for-each-ref"))
        self.git("add", "file")
        self.git("commit", "-qm", "Work")
        self.git("push", "-q", self.clone_url, f"HEAD:refs/heads/{branch}")
        return self.git("rev-parse", "HEAD")

    def open(self, title="A title", body="A body"):
        self.push(BRANCH)
        return self.forge.open(BRANCH, "main", title, body)

    def pulls(self):
        return self.forge.pull_requests(BRANCH)


class ForgeContract:
    def test_open_update_and_close(self, site):
        assert site.pulls() == []
        tip = site.push(BRANCH)
        pull = site.forge.open(BRANCH, "main", "Ünï → code", "<!-- mark -->\n`a` | b")
        assert (pull.title, pull.body) == ("Ünï → code", "<!-- mark -->\n`a` | b")
        assert (pull.state, pull.head) == ("open", tip)
        assert pull.url.endswith(f"/{pull.number}")
        assert site.pulls() == [pull]
        assert site.forge.pull_requests("lockgen/lin") == []

        site.forge.update(pull, "Newer", "Text")
        assert [(p.title, p.body, p.state) for p in site.pulls()] == [("Newer", "Text", "open")]
        site.forge.close(pull, "Needless")
        assert [(p.title, p.body, p.state) for p in site.pulls()] == [
            ("Newer", "Needless", "closed")
        ]

    def test_opening_twice_updates(self, site):
        first = site.open()
        second = site.forge.open(BRANCH, "main", "Again", "Twice")
        assert (second.number, second.title, second.body) == (first.number, "Again", "Twice")
        assert site.pulls() == [second]

    def test_a_closed_one_outlives_its_branch(self, site):
        old = site.open()
        site.forge.close(old, "Refused")
        site.git("push", "-q", site.clone_url, f":refs/heads/{BRANCH}")
        assert [(p.state, p.body) for p in site.pulls()] == [("closed", "Refused")]
        new = site.open()
        assert [p.number for p in site.pulls()] == [new.number, old.number]

    def test_a_merged_one_keeps_the_head_that_was_merged(self, site):
        pull = site.open()
        site.merge(pull)
        site.push(BRANCH)
        assert [(p.state, p.head) for p in site.pulls()] == [("merged", pull.head)]

    def test_a_forks_branch_of_the_same_name_is_not_ours(self, site):
        site.push(BRANCH)
        site.open_from_fork()
        assert site.pulls() == []

    def test_every_page_is_read(self, site):
        oldest = site.open()
        site.forge.close(oldest, "Refused")
        newer = site.overflow_a_page()
        assert [p.number for p in site.pulls()] == [*reversed(newer), oldest.number]

    def test_long_texts_are_cut_at_their_end(self, site):
        body = "Start " + "é" * 1_100_000
        site.forge.update(site.open("t" * 300, body), "t" * 300, body)
        (pull,) = site.pulls()
        assert pull.body.startswith("Start éé")
        assert pull.body.endswith("é\n\n(The rest was cut to fit.)")

    def test_a_missing_branch_is_an_error(self, site):
        with pytest.raises(LockgenError, match=r"POST .* gave 4\d\d"):
            site.forge.open(BRANCH, "main", "A title", "A body")

    def test_a_bad_token_or_repository_is_bad_input(self, site):
        with pytest.raises(BadInput, match="401") as caught:
            connect(site.kind, site.api_url, site.repo, "", "wr0ng").pull_requests(BRANCH)
        assert "LOCKGEN_TOKEN" in caught.value.hint
        assert "wr0ng" not in caught.value.message
        with pytest.raises(BadInput, match="404") as caught:
            connect(site.kind, site.api_url, "no/such", "", site.token).pull_requests(BRANCH)
        assert "--repo" in caught.value.hint

    def test_netrc_does_not_replace_the_token(self, site, tmp_path, monkeypatch):
        pull = site.open()
        (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password else\n")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        assert site.pulls() == [pull]
