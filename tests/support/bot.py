"""The life of the bot's pull request, played the same way against every forge."""

from datetime import date

BRANCH = "lockgen/linux"
GIT = ("git", "-c", "user.name=A person", "-c", "user.email=person@example.invalid")
# Reading would avoid a plain import, and leave nothing for the bot to repair.
UNREADABLE = "exec('from lib import old')"
# Only looks in its own process, its parent lockgen's, and the folder it was given.
SNOOP = """
import os, pathlib
seen = [str(os.environ)]
places = ["/proc/%d/%s" % (os.getppid(), name) for name in ("environ", "cmdline")]
for place in [*map(pathlib.Path, places), pathlib.Path(".git/config")]:
    try:
        seen.append(place.read_text())
    except OSError:
        pass
open({report!r}, "a").write("\\n".join(seen))
"""


class Repository:
    """A checkout with one committed lock, and its `origin`."""

    def __init__(self, project, index, origin, forge_flags, token, person=None):
        self.project, self.index, self.token = project, index, token
        self._flags, self._person = forge_flags, person or {}
        self.snooped = project.folder.parent / "snooped"
        self.snooped.touch()
        index.add("app 1.0", "lib", "other", code=UNREADABLE)
        index.add("lib 1.0", code="old = 1")
        index.add("other 1.0")
        probe = project.write("probe.py", "import app, other; open('litter', 'w')")
        project.lock("app", "--probe", probe)
        project.environment["LOCKGEN_ALLOW_PATHS"] = str(self.snooped)
        self.git("init", "-q", "-b", "main")
        self.git("remote", "add", "origin", origin)
        self.commit_and_push("main")

    def git(self, *arguments):
        return self.project.call(*GIT, *arguments, **self._person).stdout.strip()

    def commit_and_push(self, branch):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")
        self.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}")

    def bot(self, *flags, code=0):
        state = self._state()
        result = self.project.run("bot", *self._flags, *flags, code=code, LOCKGEN_TOKEN=self.token)
        assert self.token not in result.text
        assert self._state() == state
        return result

    def tip(self):
        return self.git("ls-remote", "origin", f"refs/heads/{BRANCH}").partition("\t")[0]

    def on_branch(self, path):
        self.git("fetch", "-q", "origin", BRANCH)
        return self.git("show", f"FETCH_HEAD:{path}")

    def _state(self):
        config = self.project.read(".git/config")
        return self.git("status", "--porcelain", "--ignored"), self.git("for-each-ref"), config


def play_the_whole_life(repository, pulls, close_as_a_person):
    """`pulls()` gives the forge's pull requests for the branch, newest first."""
    index, bot = repository.index, repository.bot
    assert "nothing to propose" in bot().stdout

    index.add("other 2.0", code=SNOOP.format(report=str(repository.snooped)))
    index.add("other 9.0", day=str(date.today()))
    assert "opened" in bot().stdout
    (pull,) = pulls()
    assert pull.title == "Upgrade linux: other 1.0 -> 2.0"
    assert "within the cooldown" in pull.body
    assert "No GPU ran" in pull.body
    assert "lockgen" in repository.snooped.read_text()
    assert repository.token not in repository.snooped.read_text()

    tip = repository.tip()
    assert "is up to date" in bot().stdout
    assert (repository.tip(), pulls()[0].body) == (tip, pull.body)

    index.add("other 3.0")
    index.add("lib 1.1", code="old = 1")
    index.add("lib 2.0")
    assert "updated" in bot().stdout
    (pull,) = pulls()
    assert "cannot import name 'old'" in pull.body
    assert "lib==1.1\nother==3.0" in repository.on_branch("lockfiles/linux/constraints.txt")
    assert "lib==2.0" in repository.on_branch("lockgen-rules/learned-lib-2.0-app-1.0/rule.toml")

    close_as_a_person(pull)
    assert "was closed" in bot().stdout
    index.add("other 4.0")
    assert "opened" in bot().stdout

    own_tip = repository.tip()
    repository.on_branch("probe.py")
    repository.git("checkout", "-q", "FETCH_HEAD")
    repository.project.write("notes.txt", "mine")
    repository.commit_and_push(BRANCH)
    repository.git("checkout", "-q", "main")
    tip = repository.tip()
    index.add("other 5.0")
    assert "someone else has committed" in bot().stdout
    assert repository.tip() == tip

    repository.git("push", "-qf", "origin", f"{own_tip}:refs/heads/{BRANCH}")
    repository.project.lock("app\nlib==1.1\nother==5.0")
    repository.commit_and_push("main")
    assert "closed" in bot().stdout
    assert [pull.state for pull in pulls()] == ["closed", "closed"]
    assert repository.tip() == ""
