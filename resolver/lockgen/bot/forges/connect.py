"""Choosing the forge from the options, the remote's address and CI's variables."""

import os
import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from lockgen.bot.forges.addresses import is_hosted_github, site_of
from lockgen.bot.forges.forge import Forge
from lockgen.bot.forges.gitea import Gitea
from lockgen.bot.forges.github import GitHub
from lockgen.bot.forges.gitlab import GitLab
from lockgen.bot.forges.rest import RestForge
from lockgen.model.errors import BadInput
from lockgen.model.text import listed
from lockgen.system.locations import origin

_FORGES: dict[str, type[RestForge]] = {"github": GitHub, "gitea": Gitea, "gitlab": GitLab}
_SUFFIXES = {"github": "/api/v3", "gitea": "/api/v1", "gitlab": "/api/v4"}
_HOSTS = {"gitea.com": "gitea", "gitlab.com": "gitlab"}
_SSH_ALIASES = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_SCP_STYLE = re.compile(r"(?:[^@/]+@)?(?P<host>[\w.-]{2,}):(?!//)(?P<path>.+)")


@dataclass(frozen=True)
class _Remote:
    host: str
    site: str
    path: str


@dataclass(frozen=True)
class _Job:
    kind: str
    api_url: str
    repo: str | None


def connect(
    kind: str | None, api_url: str | None, repo: str | None, remote_url: str, token: str
) -> Forge:
    """Sends nothing yet."""
    if kind and kind not in _FORGES:
        raise BadInput(f"--forge is {listed(_FORGES, 'or')}, not {kind!r}")
    remote = _parse_remote(remote_url)
    api_url = api_url and _checked(api_url)
    kind = kind or (_kind_of_api(api_url) if api_url else None)
    if (job := _ci_job()) and kind in (None, job.kind) and _is_about(job, remote):
        kind, api_url = job.kind, api_url or _checked(job.api_url)
        repo = repo or (None if remote else job.repo)
    if remote:
        kind = kind or _kind_of_host(remote.host)
    if remote and kind:
        api_url = api_url or _checked(_site_with_folder(kind, remote))
        repo = repo or _repo_of(kind, remote, api_url)
    if not (kind and api_url and repo):
        found = {"--forge": kind, "--api-url": api_url or remote, "--repo": repo or remote}
        raise BadInput(
            "origin's address does not tell where pull requests go",
            f"give {listed(option for option, value in found.items() if not value)}",
        )
    return _FORGES[kind](_with_suffix(kind, api_url), _checked_repo(kind, repo), token)


def _parse_remote(url: str) -> _Remote | None:
    if short := _SCP_STYLE.fullmatch(url):
        url = f"ssh://{short['host']}/{short['path']}"
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    path = unquote(parts.path).strip("/").removesuffix(".git")
    if not (parts.hostname and path):
        return None
    if origin(url):
        return _Remote(parts.hostname, f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", path)
    host = _SSH_ALIASES.get(parts.hostname, parts.hostname)
    return _Remote(host, f"https://{host}", path)


def _ci_job() -> _Job | None:
    if url := os.environ.get("CI_API_V4_URL"):
        return _Job("gitlab", url, os.environ.get("CI_PROJECT_PATH"))
    if url := os.environ.get("GITHUB_API_URL"):
        kind = "gitea" if os.environ.get("GITEA_ACTIONS") == "true" else "github"
        return _Job(kind, url, os.environ.get("GITHUB_REPOSITORY"))
    return None


def _is_about(job: _Job, remote: _Remote | None) -> bool:
    """A job may check out another forge's repository, whose token its own forge must not get."""
    site = site_of(job.api_url)
    return remote is None or (site is not None and site[1] == remote.host)


def _kind_of_host(host: str) -> str | None:
    return "github" if is_hosted_github(host) else _HOSTS.get(host)


def _kind_of_api(url: str) -> str | None:
    by_suffix = (kind for kind, suffix in _SUFFIXES.items() if url.endswith(suffix))
    return next(by_suffix, None) or _kind_of_host(urlsplit(url).hostname or "")


def _site_with_folder(kind: str, remote: _Remote) -> str:
    """Gitea may be served from a folder. On GitLab, a folder cannot be told from a group."""
    folders = remote.path.split("/")[:-2] if kind == "gitea" else []
    return "/".join([remote.site, *folders])


def _repo_of(kind: str, remote: _Remote, api_url: str) -> str:
    if kind != "gitlab":
        return "/".join(remote.path.split("/")[-2:])
    folder = urlsplit(api_url).path.removesuffix(_SUFFIXES[kind]).strip("/")
    return remote.path.removeprefix(f"{folder}/")


def _with_suffix(kind: str, url: str) -> str:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if kind == "github" and is_hosted_github(host):
        return f"{parts.scheme}://api.{host.removeprefix('api.')}"
    if kind == "github" and (parts.path or host.startswith("api.")):
        return url
    return url.removesuffix(_SUFFIXES[kind]) + _SUFFIXES[kind]


def _checked(api_url: str) -> str:
    # The address is not repeated, since it may hold a password.
    if not origin(api_url) or re.search(r"[@?#\s\\]", api_url):
        raise BadInput("--api-url must be an http or https address with no login and no query")
    return api_url.rstrip("/")


def _checked_repo(kind: str, repo: str) -> str:
    names = repo.split("/")
    sound = all(re.fullmatch(r"[\w.+-]+", name) and name.strip(".") for name in names)
    if not sound or len(names) < 2 or (len(names) > 2 and kind != "gitlab"):
        raise BadInput("the repository's name is not OWNER/NAME", "give it with --repo")
    return repo
