"""OSV's API on loopback, over records that a test gives it."""

import json
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile


def record(id, name, versions, *, fixed=None, **fields):
    """The service answers from `versions` alone, and so shares no logic with lockgen."""
    events = [
        {"introduced": versions[0]},
        {"fixed": fixed} if fixed else {"last_affected": versions[-1]},
    ]
    affected = {
        "package": {"name": name, "ecosystem": "PyPI"},
        "ranges": [{"type": "ECOSYSTEM", "events": events}],
        "versions": versions,
    }
    modified = f"{date.today()}T00:00:00.123456789Z"
    return {
        "id": id,
        "modified": modified,
        "summary": "It is unsafe.",
        "affected": [affected],
        **fields,
    }


def dump(path, records):
    with ZipFile(path, "w") as archive:
        for each in records:
            archive.writestr(f"{each['id']}.json", json.dumps(each))
    return path


class Osv:
    def __init__(self, records=(), port=0):
        self.records = list(records)
        self.page_size = 1000
        self.status = 200
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.osv = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def matching(self, query):
        return [
            each
            for each in self.records
            for entry in each["affected"]
            if entry["package"]["name"].lower() == query["package"]["name"]
            if query["version"] in entry.get("versions", ())
        ]

    def page(self, query):
        start, found = int(query.get("page_token", 0)), self.matching(query)
        end = start + self.page_size
        page = {"vulns": [{"id": e["id"], "modified": e["modified"]} for e in found[start:end]]}
        return (page if found else {}) | ({"next_page_token": str(end)} if found[end:] else {})


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        osv, asked = (
            self.server.osv,
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
        )
        if self.path == "/v1/querybatch":
            self._reply({"results": list(map(osv.page, asked["queries"]))})
        else:
            found = osv.matching(asked)
            self._reply({"vulns": found} if found else {})

    def do_GET(self):
        id = self.path.removeprefix("/v1/vulns/")
        self._reply(next(each for each in self.server.osv.records if each["id"] == id))

    def _reply(self, document):
        self.send_response(self.server.osv.status)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())
