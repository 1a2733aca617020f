"""The addresses at which files come and go. Gradio's own ways would leave copies on the disk."""

from collections.abc import Callable, Mapping
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Route

from conceptlayers.app import markup
from conceptlayers.app.download import zipped
from conceptlayers.app.reports import MAX_BYTES, TOO_LARGE, Upload, framed
from conceptlayers.app.revisions import Models, Revisions, Served
from conceptlayers.errors import InputError
from conceptlayers.tagger.tagger import find_themes

Form = Mapping[str, Any]
_FIELDS = 1_000_000  # bytes that a form may have beside its file


def routes(models: Models, device: str) -> list[Route]:
    """Each takes a form. A refusal is a piece of HTML, with the status 400."""

    def model_of(form: Form) -> Served:
        return models.revised(Revisions.from_json(form.get("revisions", "")))

    def download(form: Form) -> Response:
        return StreamingResponse(zipped(model_of(form)), media_type="application/zip")

    def columns(form: Form) -> Response:
        return HTMLResponse(markup.filled("columns", names=_upload(form).columns()))

    def themes(form: Form) -> Response:
        texts, by = _upload(form).read(form.get("column") or None, form.get("by") or None)
        if form.get("concepts") == "model":
            found = model_of(form).themes(texts, by)
        else:
            found = find_themes(texts, by, device=device)
        return HTMLResponse(framed(found, "themes"))

    return list(map(_route, [download, columns, themes]))


def _route(answer: Callable[[Form], Response]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            # Any web site can make a browser post a form, but not with a header of its own.
            if "x-conceptlayers" not in request.headers:
                raise InputError("Only the page itself may call this address.")
            if float(request.headers.get("content-length", "inf")) > MAX_BYTES + _FIELDS:
                raise InputError(TOO_LARGE)
            async with request.form() as form:
                return await run_in_threadpool(answer, form)
        except (InputError, OSError) as error:
            return HTMLResponse(markup.problem(error), 400)

    return Route(f"/{answer.__name__}", endpoint, methods=["POST"])


def _upload(form: Form) -> Upload:
    file: Any = form.get("file")
    if not getattr(file, "filename", None):
        raise InputError("Choose a file.")
    return Upload(file.filename, file.file.read())
