"""GitHub's and GitLab's pull request APIs on loopback, written from their documentation."""

import json
import re
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlencode, urlsplit


@dataclass
class StoredPull:
    number: int
    branch: str
    base: str
    title: str
    body: str
    fork: bool = False
    state: str = "open"
    head: str = "0" * 40


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    fields: dict


class _FakeForge:
    token = "s3cret-forge-token"

    def __init__(self, bare_repository=None):
        self.pulls = []
        """Oldest first."""
        self.requests = []
        self.interruptions = []
        """Replies of (status, content, headers), given before any real one. None skips a turn."""
        self._bare = bare_repository
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = self.root + self.suffix
        self.link_root = self.root

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, branch, base="main", title="A title", body="", fork=False):
        self.pulls.append(StoredPull(len(self.pulls) + 1, branch, base, title, body, fork))
        self._look_at_branches()
        return self.pulls[-1]

    def close_pull(self, number):
        self._look_at_branches()
        self.pulls[number - 1].state = "closed"

    def merge_pull(self, number):
        """It records the merge, and moves no branch."""
        self._look_at_branches()
        self.pulls[number - 1].state = "merged"

    def answer(self, request):
        self.requests.append(request)
        if self.interruptions and (reply := self.interruptions.pop(0)):
            return reply
        if not self._is_signed(request.headers):
            return 401, {"message": self.unauthorized}, {}
        self._look_at_branches()
        route = re.fullmatch(re.escape(self.suffix + self.path) + r"(?:/(\d+))?", request.path)
        number = int(route[1] or 0) if route else None
        if number == 0 and request.method == "GET":
            return self._page(request)
        if number == 0 and request.method == "POST":
            return self._invalid(request.fields) or self._create(request.fields)
        if number and number <= len(self.pulls) and request.method == self.edit_method:
            return self._invalid(request.fields) or self._edit(number, request.fields)
        return 404, {"message": "Not Found"}, {}

    def _page(self, request):
        query = request.query
        found = [self._json(p) for p in reversed(self.pulls) if self._is_wanted(p, query)]
        size, page = min(int(query.get("per_page", self.page_size)), 100), int(query.get("page", 1))
        headers = {}
        if page * size < len(found):
            following = urlencode(query | {"page": page + 1})
            headers["Link"] = f'<{self.link_root}{request.path}?{following}>; rel="next"'
        return 200, found[(page - 1) * size : page * size], headers

    def _open_one(self, branch, base):
        same = (p for p in self.pulls if (p.branch, p.base, p.fork) == (branch, base, False))
        return next((pull for pull in same if pull.state == "open"), None)

    def _tip(self, branch):
        command = ["git", "--git-dir", self._bare, "rev-parse", "-q", "--verify"]
        done = subprocess.run([*command, f"refs/heads/{branch}"], capture_output=True, text=True)
        return done.stdout.strip()

    def _look_at_branches(self):
        for pull in self.pulls:
            if self._bare and pull.state == "open" and not pull.fork:
                if tip := self._tip(pull.branch):
                    pull.head = tip
                else:
                    pull.state = "closed"


class FakeGitHub(_FakeForge):
    kind = "github"
    repo = "octo/demo"
    suffix = "/api/v3"
    path = "/repos/octo/demo/pulls"
    page_size = 30
    edit_method = "PATCH"
    unauthorized = "Bad credentials"

    def _is_signed(self, headers):
        return headers.get("Authorization") == f"Bearer {self.token}"

    def _is_wanted(self, pull, query):
        head, state = query.get("head", ""), "open" if pull.state == "open" else "closed"
        by_head = ":" not in head or head == f"octo:{pull.branch}"
        return by_head and query.get("state", "open") in ("all", state)

    def _invalid(self, fields):
        if len(fields.get("body", "")) > 65_536:
            return self._unprocessable("body is too long (maximum is 65536 characters)")
        if len(fields.get("title", "")) > 256:
            return self._unprocessable("title is too long (maximum is 256 characters)")
        return None

    def _create(self, fields):
        branch, base = fields["head"], fields["base"]
        if self._bare and not self._tip(branch):
            return self._unprocessable("head is invalid")
        if self._open_one(branch, base):
            return self._unprocessable(f"A pull request already exists for octo:{branch}.")
        return 201, self._json(self.add(branch, base, fields["title"], fields["body"])), {}

    def _edit(self, number, fields):
        pull = self.pulls[number - 1]
        for name in {"title", "body", "state"} & {*fields}:
            setattr(pull, name, fields[name])
        return 200, self._json(pull), {}

    def _unprocessable(self, message):
        errors = [{"resource": "PullRequest", "code": "custom", "message": message}]
        return 422, {"message": "Validation Failed", "errors": errors}, {}

    def _json(self, pull):
        return {
            "number": pull.number,
            "html_url": f"{self.root}/{self.repo}/pull/{pull.number}",
            "title": pull.title,
            "body": pull.body or None,
            "state": "open" if pull.state == "open" else "closed",
            "merged_at": "2026-01-01T00:00:00Z" if pull.state == "merged" else None,
            "head": {
                "label": f"octo:{pull.branch}",
                "ref": pull.branch,
                "sha": pull.head,
                "repo": {"id": 2 if pull.fork else 1},
            },
            "base": {"ref": pull.base, "sha": "0" * 40, "repo": {"id": 1}},
        }


class FakeGitLab(_FakeForge):
    kind = "gitlab"
    repo = "group/team/demo"
    suffix = "/api/v4"
    path = f"/projects/{quote(repo, safe='')}/merge_requests"
    page_size = 20
    edit_method = "PUT"
    unauthorized = "401 Unauthorized"

    def _is_signed(self, headers):
        return headers.get("PRIVATE-TOKEN") == self.token

    def _is_wanted(self, pull, query):
        by_state = query.get("state", "all") in ("all", self._json(pull)["state"])
        return by_state and query.get("source_branch", pull.branch) == pull.branch

    def _invalid(self, fields):
        for name, limit in {"description": 1_048_576, "title": 255}.items():
            if len(fields.get(name, "")) > limit:
                return 400, {"message": {name: ["is too long"]}}, {}
        return None

    def _create(self, fields):
        branch, base = fields["source_branch"], fields["target_branch"]
        if self._bare and not self._tip(branch):
            return 400, {"message": {"source_branch": ["does not exist"]}}, {}
        if other := self._open_one(branch, base):
            words = "Another open merge request already exists for this source branch"
            return 409, {"message": [f"{words}: !{other.number}"]}, {}
        return 201, *self._edit(self.add(branch, base).number, fields)[1:]

    def _edit(self, number, fields):
        pull = self.pulls[number - 1]
        pull.title = fields.get("title", pull.title)
        pull.body = fields.get("description", pull.body)
        if fields.get("state_event") == "close":
            pull.state = "closed"
        if re.search(r"(?m)^/merge$", fields.get("description", "").replace("\r", "")):
            pull.state = "merged"
        return 200, self._json(pull), {}

    def _json(self, pull):
        return {
            "id": 1000 + pull.number,
            "iid": pull.number,
            "web_url": f"{self.root}/{self.repo}/-/merge_requests/{pull.number}",
            "title": pull.title,
            "description": pull.body or None,
            "state": "opened" if pull.state == "open" else pull.state,
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": 2 if pull.fork else 1,
            "target_project_id": 1,
            "sha": pull.head,
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        address = urlsplit(self.path)
        fields = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        query = dict(parse_qsl(address.query))
        request = Request(self.command, address.path, query, self.headers, fields)
        status, content, headers = self.server.forge.answer(request)
        body = json.dumps(content).encode()
        self.send_response(status)
        own = {"Content-Type": "application/json", "Content-Length": len(body)}
        for key, value in (own | headers).items():
            self.send_header(key, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PATCH = do_PUT = do_GET
