"""The list from which a visitor picks a concept to teach or to check."""

from typing import Any

import gradio as gr

from conceptlayers.app.revisions import Models, Revisions
from conceptlayers.app.tabs import EVENT, after


def concept_picker(label: str, models: Models, revisions: gr.Textbox) -> gr.Dropdown:
    """A list that follows the visitor's revisions.

    It must not wait for a tab's slow panels: a list that changes while it is open takes a click
    for another concept.
    """
    picker = gr.Dropdown(models.topics(Revisions()), label=label)

    def follow(kept: str, picked: str | None) -> Any:
        revised = Revisions.from_json(kept)
        topics = models.topics(revised)
        if picked in topics:  # What is picked in the meantime must not be overwritten.
            return gr.update(choices=topics)
        return gr.update(choices=topics, value=models.topic(revised, picked))

    event = EVENT | {"show_progress": "hidden"}
    after(revisions.change).then(follow, [revisions, picker], picker, **event)
    return picker
