"""A local stand-in for the Hugging Face hub's models: commits, private repositories and Git LFS.

It speaks to the real client. The client's other way to upload, Xet, is not stood in for.
"""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

USER = "ada"
TOKEN = "stand-in-token"
REPOSITORY = r"([\w.-]+/[\w.-]+?)"


class Refusal(Exception):
    """Its arguments are the status, and the hub's code for the error."""


@dataclass
class Repository:
    private: bool = False
    commits: dict = field(default_factory=dict)  # each one's files, the oldest first

    def commit(self, files):
        name = hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()
        self.commits[name] = files
        return name

    def resolve(self, revision):
        if revision == "main":
            return list(self.commits)[-1]
        if revision not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return revision

    def files(self, revision="main"):
        return self.commits[self.resolve(revision)]


@dataclass
class Hub:
    url: str = ""
    repositories: dict = field(default_factory=dict)
    large_files: dict = field(default_factory=dict)
    downloads: list = field(default_factory=list)

    def add(self, name, files, private=False):
        self.repositories[name] = Repository(private)
        self.repositories[name].commit(files)

    def answer(self, method, path, body, known):
        """A request's content and headers. `known` is whether it has the user's token."""
        if path == "/api/validate-yaml":
            return {}, {}
        if path.startswith("/lfs/"):
            self.large_files[hashlib.sha256(body).hexdigest()] = body
            return {}, {}
        if method == "POST" and not known:
            raise Refusal(401, "")
        if path == "/api/repos/create":
            return self.create(json.loads(body)), {}
        if re.fullmatch(rf"/{REPOSITORY}\.git/info/lfs/objects/batch", path):
            upload = {"actions": {"upload": {"href": f"{self.url}/lfs/"}}}
            return {"objects": [each | upload for each in json.loads(body)["objects"]]}, {}
        match = re.fullmatch(rf"(?:/api/models)?/{REPOSITORY}(?:/(\w+)/([^/]+)/?(.*))?", path)
        repository = self.repositories.get(match and match[1])
        if repository is None or (repository.private and not known):
            raise Refusal(404 if known else 401, "RepoNotFound")
        name, verb, revision, file = match.groups()
        commit = repository.resolve(revision or "main")
        files = repository.files(commit)
        if verb == "resolve":
            return self.download(method, files, file, commit)
        if verb == "tree":
            return [entry(*file) for file in files.items()], {}
        if verb == "preupload":
            return {"files": [mode(file["path"]) for file in json.loads(body)["files"]]}, {}
        if verb == "commit":
            if json.loads(body.splitlines()[0])["value"].get("parentCommit", commit) != commit:
                raise Refusal(412, "")
            commit = repository.commit(self.changed(files, body))
            return {"commitOid": commit, "commitUrl": f"{self.url}/{name}/commit/{commit}"}, {}
        return {"id": name, "sha": commit, "private": repository.private}, {}

    def create(self, asked):
        name = f"{asked['organization'] or USER}/{asked['name']}"
        if not name.startswith(f"{USER}/"):
            raise Refusal(403, "")
        if name not in self.repositories:
            # Older clients say `private`, and newer ones `visibility`.
            private = asked.get("private", asked.get("visibility") == "private")
            self.add(name, {".gitattributes": b"*"}, private)
        return {"url": f"{self.url}/{name}"}

    def download(self, method, files, file, commit):
        if file not in files:
            raise Refusal(404, "EntryNotFound")
        if method == "GET":
            self.downloads.append(file)
        return files[file], {"X-Repo-Commit": commit, "ETag": entry(file, files[file])["oid"]}

    def changed(self, files, commit):
        files = dict(files)
        for line in map(json.loads, commit.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.large_files[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        return files


def entry(path, content):
    oid = hashlib.sha1(content).hexdigest()
    return {"type": "file", "path": path, "size": len(content), "oid": oid}


def mode(path):
    way = "lfs" if path.endswith(".safetensors") else "regular"
    return {"path": path, "uploadMode": way, "shouldIgnore": False}


@contextmanager
def serve():
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = unquote(urlsplit(self.path).path)
            known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
            status = 200
            try:
                content, headers = hub.answer(self.command, path, body, known)
            except Refusal as refusal:
                status, code = refusal.args
                content, headers = {"error": code or "Refused"}, {"X-Error-Code": code}
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_HEAD = do_POST = do_PUT = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
