"""A local stand-in for the part of the MediaWiki Action API that lists categories.

It follows API:Categorymembers, API:Categoryinfo, API:Continue and Manual:Maxlag parameter on
mediawiki.org, in `formatversion=2`.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

PREFIX = "Category:"


@contextmanager
def serve(graph, *, hidden=(), page_size=500, info_size=500, log=None, fault=None):
    """Serve a parent -> child graph of category names on 127.0.0.1, and yield the API's URL.

    An answer lists at most `page_size` members, and describes at most `info_size` of them. Each
    request's parameters and User-Agent are appended to `log`. `fault` gets each request's number,
    from 0, and may return a (status, headers, body) to send instead of the answer.
    """
    wiki = Wiki(graph, hidden, page_size, info_size)
    log = [] if log is None else log

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            params = dict(parse_qsl(urlsplit(self.path).query))
            log.append({**params, "User-Agent": self.headers["User-Agent"]})
            reply = fault(len(log) - 1) if fault else None
            status, headers, body = reply or (200, {}, wiki.answer(params))
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *args: None  # Some tests kill the client mid-request.
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/w/api.php"
        finally:
            server.shutdown()
            thread.join()


def error(code, info):
    return {"error": {"code": code, "info": info}}


def lagged(seconds=5):
    """A maxlag refusal, which has status 200."""
    headers = {"Retry-After": seconds, "X-Database-Lag": 7}
    return 200, headers, error("maxlag", "Waiting for db1: 7 seconds lagged")


def normalise(title):
    name = title.removeprefix(PREFIX).replace("_", " ").strip()
    return name[:1].upper() + name[1:]


class Wiki:
    def __init__(self, graph, hidden, page_size, info_size):
        self.members = {normalise(name): sorted(map(normalise, graph[name])) for name in graph}
        self.ids = {name: i for i, name in enumerate(sorted(self.members, reverse=True), start=1)}
        self.hidden = set(map(normalise, hidden))
        self.page_size = page_size
        self.info_size = info_size

    def answer(self, params):
        expected = {"action": "query", "format": "json", "formatversion": "2"}
        if not expected.items() <= params.items():
            return error("badvalue", f"This stand-in needs {expected}.")
        if "titles" in params:
            pages = [self.page(normalise(title), params) for title in params["titles"].split("|")]
            return {"batchcomplete": True, "query": {"pages": pages}}
        if params.get("generator") != "categorymembers" or params.get("gcmtype") != "subcat":
            return error("badvalue", "This stand-in lists only subcategories.")
        if not params.get("gcmtitle", "").startswith(PREFIX):
            return error("invalidcategory", "The category name you entered is not valid.")
        return self.listing(params)

    def listing(self, params):
        # A missing category is listed as an empty one.
        members = self.members.get(normalise(params["gcmtitle"]), [])
        limit = params.get("gcmlimit", "10")
        start = int(params.get("gcmcontinue", "subcat|0").removeprefix("subcat|"))
        stop = start + min(self.page_size, 500 if limit == "max" else int(limit))
        names = members[start:stop]
        pending = [name for name in names if name >= params.get("cicontinue", "")]
        described, rest = pending[: self.info_size], pending[self.info_size :]

        answer = {}
        if rest:
            position = {"gcmcontinue": f"subcat|{start}", "cicontinue": rest[0]}
            answer["continue"] = {**position, "continue": "gcmcontinue||"}
        else:
            answer["batchcomplete"] = True
            if stop < len(members):
                answer["continue"] = {"gcmcontinue": f"subcat|{stop}", "continue": "gcmcontinue||"}
        if names:
            # A generator doesn't keep its list's order.
            names = sorted(names, key=self.ids.get)
            pages = [self.page(name, params if name in described else {}) for name in names]
            answer["query"] = {"pages": pages}
        return answer

    def page(self, name, params):
        page = {"ns": 14, "title": PREFIX + name}
        if name not in self.members:
            return {**page, "missing": True}
        if params.get("prop") == "categoryinfo":
            count = len(self.members[name])
            sizes = {"size": count + 1, "pages": 1, "files": 0, "subcats": count}
            page["categoryinfo"] = {**sizes, "hidden": name in self.hidden}
        return {"pageid": self.ids[name], **page}
