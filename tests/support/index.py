"""A real package index on loopback."""

import base64
import hashlib
import html
import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

from packaging.utils import canonicalize_name

from support.distributions import core_metadata, sdist, wheel


class Index:
    def __init__(self, tls=None):
        """`tls` is the server's SSLContext, for HTTPS."""
        self.projects = defaultdict(list)
        self.files = {}
        self._metadata_hashes = {}
        self.requests = []
        self.logins_seen = set()
        self.bytes_sent = 0
        self.html = False
        self.ranges = True
        self.metadata_files = False
        self.login = None
        self.prefix = ""
        """A part of the path that requests may start with, such as a token."""
        self.page_headers = {}
        self.interfere = lambda handler: False
        """Called first for each request. It returns True once it has answered."""
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.index = self
        if tls:
            self._server.socket = tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        self.root = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/simple"

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, release, *requires, extras=(), python=None, **options):
        """`release` is "name version". Options go to the wheel or to its listing."""
        name, version = release.split()
        metadata = core_metadata(name, version, requires, extras, python)
        build = {key: options.pop(key) for key in {"tag", "code", "files", "module"} & {*options}}
        filename, content = wheel(name, version, metadata, **build)
        self.files[f"{filename}.metadata"] = metadata.encode()
        self._metadata_hashes[filename] = hashlib.sha256(metadata.encode()).hexdigest()
        self.add_file(name, filename, content, python=python, **options)

    def add_source(self, release, files=None, **listing):
        name, version = release.split()
        files = {"PKG-INFO": core_metadata(name, version), **(files or {})}
        self.add_file(name, *sdist(name, version, files), **listing)

    def add_file(self, name, filename, content, python=None, day="2024-01-01", yanked=False):
        self.files[filename] = content
        entry = {
            "filename": filename,
            "url": f"../../files/{quote(filename)}",
            "hashes": {"sha256": hashlib.sha256(content).hexdigest()},
            "requires-python": python,
            "size": len(content),
            "yanked": yanked,
        }
        if day:
            entry["upload-time"] = f"{day}T12:00:00Z"
        self.projects[canonicalize_name(name)].append(entry)

    def _metadata_hash(self, filename):
        digest = self.metadata_files and self._metadata_hashes.get(filename)
        return {"sha256": digest} if digest else self.metadata_files and filename.endswith(".whl")

    def page(self, name):
        entries = [
            {**entry, "core-metadata": self._metadata_hash(entry["filename"])}
            for entry in self.projects[name]
        ]
        if self.html:
            return "text/html", f"<!DOCTYPE html><body>{''.join(map(_link, entries))}</body></html>"
        page = {"meta": {"api-version": "1.1"}, "name": name, "files": entries}
        return "application/vnd.pypi.simple.v1+json", json.dumps(page)


def _link(entry):
    attributes = {"href": f"{entry['url']}#sha256={entry['hashes']['sha256']}"}
    if entry["requires-python"]:
        attributes["data-requires-python"] = entry["requires-python"]
    if entry["yanked"]:
        attributes["data-yanked"] = ""
    if metadata := entry["core-metadata"]:
        attributes["data-core-metadata"] = (
            "true" if metadata is True else f"sha256={metadata['sha256']}"
        )
    text = " ".join(f'{key}="{html.escape(value)}"' for key, value in attributes.items())
    return f"<a {text}>{entry['filename']}</a>"


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        index = self.server.index
        index.requests.append(self.path)
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        index.logins_seen.add(login.decode())
        if index.interfere(self):
            return
        if index.login and login.decode() != index.login:
            return self.reply(401)
        kind, _, name = (
            unquote(self.path.partition("?")[0])
            .removeprefix(index.prefix)
            .strip("/")
            .partition("/")
        )
        if kind == "simple" and name in index.projects:
            content_type, page = index.page(name)
            return self.reply(
                200, page.encode(), {"Content-Type": content_type, **index.page_headers}
            )
        if name not in index.files or (name.endswith(".metadata") and not index.metadata_files):
            return self.reply(404)
        content = index.files[name]
        wanted = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        if not (wanted and index.ranges):
            return self.reply(200, content, {"Accept-Ranges": "bytes"} if index.ranges else {})
        start = int(wanted[1]) if wanted[1] else max(len(content) - int(wanted[2]), 0)
        part = content[start : int(wanted[2]) + 1 if wanted[1] and wanted[2] else None]
        served = f"bytes {start}-{start + len(part) - 1}/{len(content)}"
        return self.reply(206, part, {"Content-Range": served})

    do_HEAD = do_GET

    def reply(self, status, body=b"", headers=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
            self.server.index.bytes_sent += len(body)
        return True
