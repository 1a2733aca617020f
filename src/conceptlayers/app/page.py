"""Putting the page together, and serving it on localhost."""

import hashlib
from importlib.resources import files
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from conceptlayers.app import markup
from conceptlayers.app.explorer import Explorer
from conceptlayers.app.masks import MaskFiller
from conceptlayers.app.revisions import Revisions, Served
from conceptlayers.app.tabs import SCRIPT
from conceptlayers.app.tabs.checking import check_tab
from conceptlayers.app.tabs.editing import EditingTab
from conceptlayers.app.tabs.filling import fill_mask_tab
from conceptlayers.app.tabs.reporting import audit_tab, themes_tab
from conceptlayers.app.tabs.teaching import TeachingTab
from conceptlayers.app.transfers import routes


def start(
    model: Served,
    texts: list[str] | None,
    masked_lm: str | None = None,
    port: int | None = None,
    example: bool = False,
    device: str = "auto",
) -> gr.Blocks:
    """Serve the page of a model or a tagger on 127.0.0.1, in a thread.

    With `example`, it is the built-in model. Other models that the page loads go on `device`.
    """
    filler = MaskFiller(model, masked_lm, device)
    explorer = Explorer(model, texts)
    page = gr.Blocks(title="conceptlayers", analytics_enabled=False, fill_width=True)
    with page:
        gr.HTML(markup.filled("header", model=model, example=example), elem_id="header")
        revisions = gr.Textbox(visible="hidden")
        with gr.Tab("Edit" if explorer.edits else "Explain"):
            editing = EditingTab(explorer, revisions)
        inputs = list(editing.inputs)
        if explorer.has_tagger:
            with gr.Tab("Teach") as tab:
                inputs += TeachingTab(tab, explorer, editing, revisions).inputs
            with gr.Tab("Check") as tab:
                inputs += check_tab(tab, explorer, revisions)
        if explorer.edits:
            with gr.Tab("Audit") as tab:
                audit_tab(tab, explorer, revisions)
        with gr.Tab("Themes"):
            themes_tab(explorer, revisions)
        if explorer.edits or masked_lm:
            with gr.Tab("Fill a mask") as tab:
                inputs += fill_mask_tab(tab, filler)
        _keep_in_browser(page, explorer, revisions, inputs)
    page.launch(
        server_name="127.0.0.1",
        server_port=port,
        share=False,
        ssr_mode=False,
        # The default theme fetches its fonts from the web.
        theme=gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        css=files("conceptlayers.app").joinpath("page.css").read_text("utf-8"),
        footer_links=[],
        prevent_thread_lock=True,
        app_kwargs={
            "routes": routes(explorer.models, device),
            # A web site could otherwise point its own name here, and read the texts and the model.
            "middleware": [Middleware(TrustedHostMiddleware, ["127.0.0.1", "localhost"])],
        },
    )
    return page


def _keep_in_browser(
    page: gr.Blocks, explorer: Explorer, revisions: gr.Textbox, inputs: list[Any]
) -> None:
    """Let the browser's tab keep the inputs through a reload, which follows a server's restart.

    `revisions` is empty until they are restored, and its first change has the panels drawn.
    """
    key = hashlib.sha256(repr((explorer.model, explorer.cuts, explorer.model.concepts)).encode())
    stored = f"sessionStorage['conceptlayers {key.hexdigest()}']"
    kept = [revisions, *inputs]
    fresh = f"['{Revisions().to_json()}', ...values.slice(1)]"
    restore = f"(...values) => {stored} ? JSON.parse({stored}) : {fresh}"
    store = f"(...values) => {{ if (values[0]) {stored} = JSON.stringify(values) }}"
    page.load(js=restore, inputs=kept, outputs=kept, **SCRIPT)
    gr.on([each.change for each in kept], js=store, inputs=kept, **SCRIPT)
