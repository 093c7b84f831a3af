"""The bot's cooldown on an index that gives no upload times."""

import json
from email.utils import formatdate

import pytest

LONG_AGO = "Mon, 01 Jan 2024 12:00:00 GMT"


@pytest.fixture
def stamps(index, project):
    """The Last-Modified header for each version of a locked package."""
    index.add("app 1.0", day=None)
    project.lock("app")
    by_version = {}

    def stamp(handler):
        version = handler.path.partition("/app-")[2].partition("-")[0]
        is_asked = handler.command == "HEAD" or handler.headers.get("Range") == "bytes=0-0"
        if not (is_asked and version in by_version):
            return False
        if handler.command == "HEAD" and by_version.get("refuses HEAD"):
            return handler.reply(403)
        return handler.reply(200, b"P", {"Last-Modified": by_version[version]})

    index.interfere = stamp
    return by_version


def dry_run(project, *flags):
    result = project.run("bot", "--dry-run", "--json", *flags)
    return json.loads(result.stdout)[0], result.stderr


@pytest.mark.parametrize("refuses_head", [False, True])
def test_the_cooldown_counts_from_last_modified(index, project, stamps, refuses_head):
    stamps |= {"2.0": LONG_AGO, "3.0": formatdate(usegmt=True), "refuses HEAD": refuses_head}
    for version in ("0.9", "2.0", "3.0"):
        index.add(f"app {version}", day=None)
    proposal, log = dry_run(project)
    assert proposal["title"] == "Upgrade linux: app 1.0 -> 2.0"
    assert "was last modified on" in proposal["body"]
    assert "the cooldown holds app 3.0 by the Last-Modified date" in log
    assert not any("app-0.9" in path for path in index.requests)


@pytest.mark.parametrize("header", [None, "soon", "Thu, 01 Jan 1970 00:00:01 GMT"])
def test_with_no_date_at_all_the_log_says_why(index, project, stamps, header):
    stamps |= {"2.0": header} if header else {}
    index.add("app 2.0", day=None)
    proposal, log = dry_run(project)
    assert proposal["status"] == "nothing to ship"
    assert "the bot cannot upgrade to app 2.0" in log
    assert "`--cooldown 0`" in log


def test_no_cooldown_needs_no_date(index, project, stamps):
    index.add("app 2.0", day=None)
    proposal, log = dry_run(project, "--cooldown", "0")
    assert proposal["title"] == "Upgrade linux: app 1.0 -> 2.0"
    assert "cooldown" not in log
