"""The tab in which a visitor measures a concept, by yes or no to whole texts."""

from typing import Any

import gradio as gr

from conceptlayers.app import markup
from conceptlayers.app.checking import Checker
from conceptlayers.app.explorer import Explorer
from conceptlayers.app.revisions import Revisions
from conceptlayers.app.tabs import EVENT, SCRIPT, form, panel
from conceptlayers.app.tabs.picking import concept_picker
from conceptlayers.errors import InputError


def check_tab(tab: gr.Tab, explorer: Explorer, revisions: gr.Textbox) -> list[Any]:
    """Fill the tab, and return its inputs."""
    if not explorer.texts:
        panel("figures", markup.message("Start the page with --texts FILE to check a concept."))
        return []
    checker = Checker(explorer.models, explorer.texts)
    with gr.Row(elem_id="checking"):
        with gr.Column(scale=3):
            picked = concept_picker("The concept to check", explorer.models, revisions)
            answers = form("sample", {})
            # Figures that moved with each answer would give the model's own answer away.
            count = gr.Button("Count my answers", variant="primary")
        with gr.Column(scale=2):
            figures = panel("figures")

    def draw(kept: str, concept: str | None, given: dict[str, str]) -> tuple[Any, str]:
        revised = Revisions.from_json(kept)
        concept = explorer.models.topic(revised, concept)
        try:
            if concept is None:
                raise InputError("A contrast can't be checked. Add a concept in the first tab.")
            shown = {"concept": concept, "round": checker.round(revised, concept, given)}
        except InputError as error:
            return gr.update(markup=markup.problem(error)), ""
        sample = markup.filled("sample", **shown)
        return gr.update(markup=sample), markup.filled("figures", **shown)

    events = [tab.select, picked.input, count.click]
    inputs, outputs = [revisions, picked, answers], [answers, figures]
    drawn = gr.on(events, draw, inputs, outputs, show_progress_on=[answers, figures], **EVENT)
    drawn.then(js="() => { document.getElementById('checking').scrollIntoView() }", **SCRIPT)
    return [picked, answers]
