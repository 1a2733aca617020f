"""The two tabs that show the library's page of themes: for an uploaded file, and as an audit."""

from functools import lru_cache
from typing import cast

import gradio as gr

from conceptlayers.app import markup, reports
from conceptlayers.app.explorer import Explorer
from conceptlayers.app.revisions import Revisions
from conceptlayers.app.tabs import EVENT, SCRIPT, panel, script
from conceptlayers.errors import InputError
from conceptlayers.io.reading import SUFFIXES
from conceptlayers.model import ConceptModel

_CACHE_SIZE = 8  # audits


def themes_tab(explorer: Explorer, revisions: gr.Textbox) -> None:
    """Fill the tab. Its form talks to `transfers.py`."""
    form = gr.HTML(
        html_template="${markup}",
        js_on_load=script("upload"),
        markup=markup.filled(
            "upload", has_tagger=explorer.has_tagger, reports=reports, kinds=SUFFIXES
        ),
        elem_id="themes",
        elem_classes="result",
    )
    revisions.change(js="(kept) => kept", inputs=revisions, outputs=form, **SCRIPT)


def audit_tab(tab: gr.Tab, explorer: Explorer, revisions: gr.Textbox) -> None:
    """Fill the tab. The audit is made when it is opened, with the visitor's own concepts."""
    if not explorer.texts:
        panel("audit", markup.message("Start the page with --texts FILE to audit your texts."))
        return

    @lru_cache(_CACHE_SIZE)
    def audit(kept: str) -> str:
        try:
            model = cast(ConceptModel, explorer.models.revised(Revisions.from_json(kept)))
            return reports.framed(model.audit(explorer.texts), "audit")
        except InputError as error:
            return markup.problem(error)

    waiting = markup.message(f"Reading {len(explorer.texts):,} texts…")
    tab.select(audit, revisions, panel("audit", waiting), **EVENT)
