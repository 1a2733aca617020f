"""The last tab: concepts that fill a mask."""

from typing import Any

import gradio as gr

from conceptlayers.app import markup
from conceptlayers.app.masks import MaskFiller, as_image, dendrogram
from conceptlayers.app.tabs import EVENT, after, form, panel
from conceptlayers.errors import InputError
from conceptlayers.fill_mask.dendrogram import SHOWN
from conceptlayers.fill_mask.sentences import MASK

SENTENCE = f"I squeezed myself into the {MASK}."
DISTANCE = 0.75


def fill_mask_tab(tab: gr.Tab, filler: MaskFiller) -> list[Any]:
    """Fill the tab, and return its inputs. Its example is completed when the tab is opened."""
    gr.Markdown(
        "A masked language model splits its probability among words that mean much the same. "
        "Here they are grouped into concepts, and counted together."
    )
    sentence = gr.Textbox(SENTENCE, label="Masked sentence", submit_btn="Complete", max_lines=3)
    slider = form("granularity", {"cut": DISTANCE}, markup.filled("granularity"))
    with gr.Row(elem_id="filled"):
        table = panel("completions", markup.message("The masked LM may have to be downloaded."))
        tree = panel("dendrogram")

    def complete(text: str, values: dict[str, float]) -> tuple[str, str]:
        try:
            ranking = filler.ranking(text, values["cut"])
        except InputError as error:
            return markup.problem(error), ""
        listed = markup.filled("ranking", concepts=ranking, shown=SHOWN)
        return listed, as_image(dendrogram(ranking))

    changed = after(tab.select, sentence.submit, slider.change)
    changed.then(complete, [sentence, slider], [table, tree], **EVENT)
    return [sentence, slider]
