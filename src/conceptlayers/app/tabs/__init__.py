"""The page's Gradio components and events: a module for each tab."""

from importlib.resources import files
from typing import Any

import gradio as gr

# Options for each event of a tab. Gradio's own checks of the inputs are off: they fail on a
# visitor's own concept once the server has restarted. page.css turns "minimal" into a busy sign.
EVENT: dict[str, Any] = {
    "api_visibility": "private",
    "preprocess": False,
    "show_progress": "minimal",
    "trigger_mode": "always_last",
}
# For an event that runs in the browser alone.
SCRIPT: dict[str, Any] = {"fn": None, "api_visibility": "private", "show_progress": "hidden"}


def after(*triggers: Any) -> Any:
    """An event to which `.then` adds a call of the server, which holds up no other listener.

    Gradio runs a trigger's listeners in turn. A slow one would delay the others, and among them
    the one that keeps the visitor's work in the browser.
    """
    return gr.on(triggers, js="() => {}", **SCRIPT)


def script(name: str) -> str:
    return files(__name__).joinpath(f"{name}.js").read_text("utf-8")


def panel(name: str, content: str = "") -> gr.HTML:
    """A place for a filled template."""
    return gr.HTML(content, elem_id=name, elem_classes="result")


def form(name: str, values: dict[str, Any], markup: str = "") -> gr.HTML:
    """A panel whose `markup` has any number of inputs. Its value is theirs, by their names."""
    return gr.HTML(
        values,
        html_template="${markup}",
        js_on_load=script("form"),
        markup=markup,
        elem_id=name,
        elem_classes="result",
    )
