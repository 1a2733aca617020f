"""A local stand-in for W&B's service: runs with their files, deleted runs, and saved views."""

import gzip
import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

KEY = "0" * 40


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs = set()
        self.deleted = set()
        self.files = {}
        self.views = {}

    def answer(self, query, variables):
        """Return the status and the data for a GraphQL request."""
        if "upsertBucket" in query:
            name = variables["name"]
            if name in self.deleted:
                return 409, None
            self.runs.add(name)
            project = {"id": "p", "name": "conceptlayers", "entity": {"id": "e", "name": "lab"}}
            return 200, {"upsertBucket": {"bucket": {"id": name, "name": name, "project": project}}}
        if "createRunFiles" in query:
            files = [{"name": f, "uploadUrl": f"{self.url}/put/{f}"} for f in variables["files"]]
            return 200, {"createRunFiles": {"runID": "r", "uploadHeaders": [], "files": files}}
        if "upsertView" in query:
            key = variables.get("id") or f"view{len(self.views)}"
            self.views[key] = {"id": key} | {k: variables[k] for k in ("name", "displayName")}
            return 200, {"upsertView": {"view": self.views[key]}}
        if "allViews" in query:
            views = {"allViews": {"edges": [{"node": view} for view in self.views.values()]}}
            return 200, {"project": views if variables["entity"] == "lab" else None}
        if re.search(r"\bviewer\b", query):
            return 200, {"viewer": {"id": "u", "entity": "lab", "username": "me", "flags": "{}"}}
        return 200, {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.body()
        status, data = 200, {}
        if self.path.endswith("/graphql"):
            request = json.loads(body)
            status, data = self.server.answer(request["query"], request.get("variables"))
        self.reply(status, {"data": data})

    def do_PUT(self):
        self.server.files[self.path.removeprefix("/put/")] = self.body()
        self.reply(200, {})

    def body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body

    def reply(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve():
    with Service() as service:
        Thread(target=service.serve_forever, daemon=True).start()
        yield service
        service.shutdown()
