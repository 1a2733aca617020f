"""A local stand-in for downloads from the Hugging Face hub, with its data sets' real layout."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

COMMIT = "c0ffee" + "0" * 34


def parquet(rows):
    """`datasets` uploads texts in row groups of 1,000."""
    return rows.to_parquet(index=False, row_group_size=1000)


def repository(subsets):
    """The files of a data set: a card that lists its configs, and Parquet files for each split.

    A split is a frame, or a list of them with one for each file.
    """
    files, configs = {}, []
    for subset, splits in subsets.items():
        paths = [{"split": split, "path": f"{subset}/{split}-*"} for split in splits]
        configs.append({"config_name": subset, "data_files": paths})
        for split, rows in splits.items():
            shards = rows if isinstance(rows, list) else [rows]
            for number, shard in enumerate(shards):
                files[f"{subset}/{split}-{number:05}-of-{len(shards):05}.parquet"] = parquet(shard)
    return files | {"README.md": f"---\n{yaml.safe_dump({'configs': configs})}---\n".encode()}


def entry(path, content):
    oid = hashlib.sha1(content).hexdigest()
    return {"type": "file", "path": path, "size": len(content), "oid": oid}


def answer(repositories, path, form):
    """The body for a request, or None for 404."""
    if model := re.fullmatch(r"/(?!datasets/)([^/]+/[^/]+)/resolve/[^/]+/(.*)", path):
        return repositories.get(model[1], {}).get(model[2])
    match = re.fullmatch(r"(/api)?/datasets/([^/]+/[^/]+)(?:/([\w-]+)/[^/]+/?(.*))?", path)
    if not match or match[2] not in repositories:
        return None
    api, name, verb, rest = match.groups()
    files = repositories[name]
    if not api:
        return files.get(rest)
    entries = [entry(*file) for file in files.items()]
    folders = {file.split("/")[0] for file in files if "/" in file}
    entries += [{"type": "directory", "path": folder, "oid": COMMIT} for folder in folders]
    if verb == "tree":
        deep = form.get("recursive", [""])[0].lower() == "true"
        body = [
            e
            for e in entries
            if (deep and e["path"].startswith(rest)) or e["path"].rpartition("/")[0] == rest
        ]
    elif verb == "paths-info":
        body = [e for e in entries if e["path"] in form["paths"]]
    else:
        body = {"id": name, "sha": COMMIT, "siblings": [{"rfilename": file} for file in files]}
    return json.dumps(body).encode()


@contextmanager
def serve(repositories, sent=None, failures=()):
    """Yield the endpoint. The counter `sent` gets the number of bytes sent for each path.

    The first requests are answered with the status codes in `failures`.
    """
    failures = list(failures)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if failures:
                self.send_error(failures.pop(0))
                return
            url = urlsplit(self.path)
            posted = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            body = answer(repositories, unquote(url.path), parse_qs(posted or url.query))
            wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
            self.send_response(404 if body is None else 206 if wanted else 200)
            if body is None:
                known = any(name in url.path for name in repositories)
                self.send_header("X-Error-Code", "EntryNotFound" if known else "RepoNotFound")
            body = body or b""
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
            if wanted:
                self.send_header("Content-Range", f"bytes {wanted[1]}-{wanted[2]}/{len(body)}")
                body = body[int(wanted[1]) : int(wanted[2]) + 1]
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)
                if sent is not None:
                    sent[unquote(url.path)] += len(body)

        do_HEAD = do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            # By name: `datasets` also asks a subdomain of the endpoint, which then stays local.
            yield f"http://localhost:{server.server_port}"
        finally:
            server.shutdown()
