"""The built-in example, and the text and edit with which the page opens for any model."""

from contextlib import suppress
from dataclasses import replace
from importlib.resources import files

from conceptlayers.app.explorer import Explorer
from conceptlayers.app.revisions import own_first
from conceptlayers.app.view import Slider, View
from conceptlayers.attachment.attach import attach
from conceptlayers.errors import InputError
from conceptlayers.fill_mask.sentences import MASK
from conceptlayers.io.reading import read_texts
from conceptlayers.model import ConceptModel

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CONCEPTS = {
    "price": ["the prices", "expensive", "good value"],
    "food": ["the food", "a tasty dish", "the meal was bland"],
    "service": ["the waiter", "friendly staff", "slow service"],
    "atmosphere": ["the decor", "loud music", "cosy lighting"],
}
REVIEW = "The pasta was lovely, but the prices are far too high."
_OPENINGS = {
    "masked_lm": f"The food was wonderful, so we ordered more {MASK}.",
    "token_classifier": "Maria loved the pasta in Rome, but the prices at Harrods are too high.",
    "decoder": "This week I learned that",
}
_QUESTION = "What is a good way to spend a weekend?"  # for a chat model
_QUERY = "Should I go there?"
# If the model finds nothing to edit in the review, this many of the user's short texts are tried.
_TRIED = 20
_SHORT = 300  # characters
_STEERED = 3  # sliders with which a decoder starts


def example_texts() -> list[str]:
    """The demo's 500 model-written reviews of restaurants and shops."""
    demo = files("conceptlayers") / "studies" / "demo"
    paths = [demo / name / "train.tsv" for name in ("restaurant_aspects", "yelp_polarity")]
    return [text for path in paths for text in read_texts(str(path))]


def example_model(device: str = "auto") -> ConceptModel:
    """A sentiment classifier, with four concepts attached on `example_texts`."""
    return attach(CLASSIFIER, example_texts(), CONCEPTS, device=device)


def opening(explorer: Explorer) -> View:
    """A text for the page to open with, and the edit that shows most on it, if there is one."""
    texts = [_QUESTION if explorer.chats else _OPENINGS.get(explorer.kind, REVIEW)]
    if explorer.is_decoder:
        picked = tuple(own_first(explorer.model)[:_STEERED]) if explorer.has_tagger else ()
        presets = {Slider("steer", name).key: 1 for name in picked[:1]}
        return View(texts[0], picked=picked, presets=presets)
    if explorer.kind != "masked_lm":
        texts += [text for text in explorer.texts if len(text) <= _SHORT][:_TRIED]
    views = [View((_QUERY, text) if explorer.reads_pairs else text) for text in texts]
    readable = []
    for view in views:
        with suppress(InputError):  # The model may not read this text's language.
            analysis = explorer.analysis(view)
            if analysis.findings and not explorer.edits:
                return view
            readable.append(view)
            log_odds = {name: each.log_odds for name, each in analysis.contributions.items()}
            sliders = [slider for slider in explorer.sliders(view) if slider.spans != ()]
            for slider in sorted(sliders, key=lambda slider: -log_odds.get(slider.concept, 0)):
                if not explorer.empties(edited := replace(view, presets={slider.key: 0})):
                    return edited
    return (readable or views)[0]
