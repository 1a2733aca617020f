"""The second tab: yes or no to a few passages, what that changed, and the model to take away."""

import json
from typing import Any

import gradio as gr

from conceptlayers.app import markup
from conceptlayers.app.explorer import Explorer
from conceptlayers.app.revisions import Lesson, Revisions
from conceptlayers.app.tabs import EVENT, SCRIPT, form, panel, script
from conceptlayers.app.tabs.editing import EditingTab
from conceptlayers.app.tabs.picking import concept_picker
from conceptlayers.app.teaching import Questioner
from conceptlayers.errors import InputError


class TeachingTab:
    """The answers wait in the browser until "Teach" makes a lesson of them."""

    def __init__(
        self, tab: gr.Tab, explorer: Explorer, editing: EditingTab, revisions: gr.Textbox
    ) -> None:
        self._models = explorer.models
        self._questioner = Questioner(explorer.models, explorer.texts)
        self._text = editing.text
        with gr.Row(elem_id="classroom"):
            with gr.Column():
                concept = concept_picker("The concept to correct", self._models, revisions)
                answers = form("questions", {})
                teach = gr.Button("Teach", variant="primary")
                refusal = panel("refusal")
            with gr.Column():
                progress = panel("progress")
                forget = gr.Button("Forget my changes to this concept", size="sm")
                summary = panel("revisions")
                download = gr.Button("Download the model")
                packing = panel("packing")
        self.inputs: list[Any] = [concept, answers]

        # These events take turns, so that a slow answer can't overwrite a later one.
        event: dict[str, Any] = EVENT | {"concurrency_id": "teaching"}
        event["show_progress_on"] = [answers, progress]
        drawn = [revisions, concept, *editing.boxes]
        panels = [answers, progress, summary]
        gr.on([tab.select, concept.input], self._draw, drawn, panels, **event)
        inputs = [revisions, concept, answers]
        for revised in (
            teach.click(self._teach, inputs, [revisions, refusal], **event),
            forget.click(
                self._forget, inputs, [revisions, answers, refusal], js=script("forget"), **event
            ),
        ):
            revised.then(self._draw, drawn, panels, **event)

        waiting = json.dumps(markup.message("Packing the model…"))
        started = download.click(js=f"() => {waiting}", outputs=packing, **SCRIPT)
        started.then(js=script("download"), inputs=revisions, outputs=packing, **SCRIPT)

    def _draw(self, kept: str, concept: str | None, first: str, second: str) -> tuple[Any, ...]:
        revisions = Revisions.from_json(kept)
        concept = self._models.topic(revisions, concept)
        summary = markup.filled("revisions", revisions=revisions, form=self._models.original.form)
        if concept is None:
            refusal = markup.problem("A contrast can't be taught. Add a concept in the first tab.")
            return gr.update(markup=refusal), "", summary
        try:
            own, others = self._questioner.questions(revisions, concept, self._text(first, second))
        except InputError as error:  # A tagger that was taken from a model may hold a contrast.
            return gr.update(markup=markup.problem(error)), "", summary
        questions = markup.filled("questions", concept=concept, own=own, others=others)
        progress = markup.filled("progress", progress=self._questioner.progress(revisions, concept))
        return gr.update(markup=questions), progress, summary

    def _teach(self, kept: str, concept: str, answers: dict[str, str]) -> tuple[Any, str]:
        """The ticks all stay in the browser, and those that are new become a lesson."""
        # An answer's name holds its concept, as the visitor may have begun on another.
        named = [(*json.loads(name), answer) for name, answer in answers.items()]
        ticked = {
            passage: answer == "yes"
            for asked, passage, answer in named
            if asked == concept and answer != "skip"
        }
        try:
            if not ticked:
                raise InputError("Answer yes or no to at least one passage.")
            revisions = Revisions.from_json(kept)
            taught = revisions.answers(concept)
            new = [passage for passage in ticked if taught.get(passage) != ticked[passage]]
            if not new:
                return gr.skip(), markup.message("All your answers so far have been taught.")
            yes, no = (tuple(each for each in new if ticked[each] == to) for to in (True, False))
            revisions = revisions.with_lesson(Lesson(concept, yes, no))
            self._models.revised(revisions)
        except InputError as error:
            return gr.skip(), markup.problem(error)
        return revisions.to_json(), ""

    def _forget(self, kept: str, concept: str | None, answers: dict[str, str]) -> tuple[Any, ...]:
        if concept is None:
            return gr.skip(), gr.skip(), gr.skip()
        others = {name: each for name, each in answers.items() if json.loads(name)[0] != concept}
        return Revisions.from_json(kept).without(concept).to_json(), gr.update(value=others), ""
