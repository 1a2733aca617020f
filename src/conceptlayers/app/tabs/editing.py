"""The first tab: a text, its concepts, the sliders, and what they do to the model's answer.

A tagger has no answer, so its tab shows just the text and the concepts.
"""

import json
from collections.abc import Iterator
from typing import Any

import gradio as gr

from conceptlayers.app import markup
from conceptlayers.app.example import opening
from conceptlayers.app.explorer import Explorer
from conceptlayers.app.revisions import Revisions, own_first
from conceptlayers.app.tabs import EVENT, SCRIPT, after, form, panel
from conceptlayers.app.view import View
from conceptlayers.backbones.texts import Text, parts_of
from conceptlayers.errors import InputError

_NO_ADDING = (
    "A bottleneck's concepts are fixed. A model from `conceptlayers attach` takes new ones, "
    "and can be taught."
)
_VISITORS_AT_ONCE = 4


class EditingTab:
    """Any change redraws the panels, from all that the boxes and sliders then hold."""

    def __init__(self, explorer: Explorer, revisions: gr.Textbox) -> None:
        self._explorer = explorer
        self._revisions = revisions
        view = self._example = opening(explorer)
        self._add_text(view)
        with gr.Column(elem_id="workbench"):
            with gr.Column(elem_id="results"):
                self._explanation = panel("explanation")
                self._effect = panel("effect")
            with gr.Column(elem_id="controls"):
                self._add_sliders(view)
                with gr.Column(elem_id="adding"):
                    self._add_new_concept()
        self.inputs: list[Any] = [*self.boxes, self._sliders, self._picked, self._cut, self._chat]
        self._connect()

    def text(self, first: str, second: str) -> Text:
        """The text that the `boxes` hold."""
        return (first, second) if self._explorer.reads_pairs else first

    def _add_text(self, view: View) -> None:
        explorer = self._explorer
        parts = parts_of(view.text)
        label, button = ("Prompt", "Write") if explorer.is_decoder else ("Text", "Explain")
        self.boxes = [
            gr.Textbox(parts[0], label=label, submit_btn=button, max_lines=3),
            gr.Textbox(parts[-1], label="Second text", visible=explorer.reads_pairs, max_lines=3),
        ]
        chats = explorer.chats
        self._chat = gr.Checkbox(chats, label="Send it as a chat message", visible=chats)
        self._cut = gr.Radio(
            [(f"after block {cut}", cut) for cut in explorer.cuts],
            value=max(explorer.cuts, default=None),
            label="The layer to read and edit",
            visible=len(explorer.cuts) > 1,
        )

    def _add_sliders(self, view: View) -> None:
        explorer = self._explorer
        self._sliders = form("sliders", {})
        has_sliders = explorer.edits and (explorer.has_tagger or not explorer.is_decoder)
        with gr.Row(elem_id="picking", visible=has_sliders):
            self._picked = gr.Dropdown(
                own_first(explorer.model),
                value=list(view.picked),
                multiselect=True,
                label="Steer by any concept" if explorer.has_tagger else "Any other concept",
                scale=1,
            )
            reset = gr.Button("Reset the sliders", size="sm", scale=0, min_width=90)
        neutral = (
            {each.key: each.neutral for each in explorer.sliders(view)} if view.presets else {}
        )
        reset.click(js=f"() => ({json.dumps(neutral)})", outputs=self._sliders, **SCRIPT)

    def _add_new_concept(self) -> None:
        if not self._explorer.has_tagger:
            gr.Markdown(_NO_ADDING)
            return
        gr.Markdown("### Add a concept")
        with gr.Row():
            name = gr.Textbox(label="New concept", placeholder="parking", max_lines=1)
            examples = gr.Textbox(
                label="Examples, if you like", placeholder="a full car park, valet", max_lines=1
            )
        triggers = [gr.Button("Add").click, name.submit, examples.submit]
        said = panel("added")
        inputs = [self._revisions, self._picked, name, examples]
        # The second click of a double click would find the boxes empty.
        event: dict[str, Any] = EVENT | {"trigger_mode": "once", "show_progress_on": said}
        gr.on(triggers, self._add, inputs, [*inputs, said], **event)

    def _connect(self) -> None:
        # One event draws all panels, so that a slow answer can't overwrite a later one.
        others = [self._revisions, *self.inputs[len(self.boxes) :]]
        after(*(box.submit for box in self.boxes), *(other.change for other in others)).then(
            self._draw,
            [self._revisions, *self.inputs],
            [self._explanation, self._sliders, self._effect],
            show_progress_on=[self._explanation, self._effect],
            concurrency_limit=_VISITORS_AT_ONCE,
            **EVENT,
        )
        changed = after(self._revisions.change, self._cut.change)
        inputs = [self._revisions, self._cut, self._picked]
        changed.then(self._choices, inputs, self._picked, **EVENT | {"show_progress": "hidden"})

    def _draw(
        self,
        kept: str,
        first: str,
        second: str,
        values: dict[str, float],
        picked: list[str],
        cut: int,
        chat: bool,
    ) -> Iterator[tuple[Any, ...]]:
        revisions = Revisions.from_json(kept)
        text = self.text(first, second)
        presets = self._example.presets if text == self._example.text else {}
        view = View(text, values, tuple(picked), revisions, cut, chat, presets)
        for explanation, sliders, effect in self._explorer.panels(view):
            yield explanation, gr.update(markup=sliders), effect

    def _choices(self, kept: str, cut: int, picked: list[str]) -> Any:
        names = own_first(self._explorer.models.revised(Revisions.from_json(kept)), cut)
        if set(picked) <= set(names):  # What is picked in the meantime must not be overwritten.
            return gr.update(choices=names)
        return gr.update(choices=names, value=[name for name in picked if name in names])

    def _add(
        self, kept: str, picked: list[str], name: str | None, examples: str | None
    ) -> tuple[Any, ...]:
        models = self._explorer.models
        try:
            revisions = Revisions.from_json(kept).with_concept(name or "", examples or "")
            names = own_first(models.revised(revisions))
        except InputError as error:
            return *(gr.skip(),) * 4, markup.problem(error)
        name = revisions.added[-1].concept
        if self._explorer.is_decoder and name not in picked:
            picked = [*picked, name]
        said = markup.filled("added", name=name, replaced=models.clashing_concept(name))
        return revisions.to_json(), gr.update(choices=names, value=picked), "", "", said
