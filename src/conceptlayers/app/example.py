"""The built-in example, and the text and edit with which the page opens for any model."""

from importlib.resources import files

from conceptlayers.app.explorer import Explorer
from conceptlayers.app.view import View
from conceptlayers.attachment.attach import attach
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
_QUERY = "Is the restaurant expensive?"
# If the model finds nothing to edit in the review, so many of the user's short texts are tried.
_TRIED = 20
_SHORT = 300  # characters


def example_texts() -> list[str]:
    """The demo's 500 model-written reviews of restaurants and shops."""
    demo = files("conceptlayers") / "studies" / "demo"
    paths = [demo / name / "train.tsv" for name in ("restaurant_aspects", "yelp_polarity")]
    return [text for path in paths for text in read_texts(str(path))]


def example_model(device: str = "auto") -> ConceptModel:
    """A sentiment classifier, with four concepts attached on `example_texts`."""
    return attach(CLASSIFIER, example_texts(), CONCEPTS, device=device)


def opening(explorer: Explorer) -> tuple[View, str | None]:
    """A text for the page to open with, and the concept whose slider shows most on it, if any."""
    can = explorer.can
    texts = [_OPENINGS.get(can.kind, REVIEW)]
    if can.attenuates and can.kind != "masked_lm":
        texts += [text for text in explorer.texts if len(text) <= _SHORT][:_TRIED]
    views = [View((_QUERY, text) if can.pairs else text) for text in texts]
    for view in map(explorer.with_sliders, views):
        if not view.sliders:
            continue
        if not can.attenuates:
            return view, view.sliders[0]
        mentions = [mention for mention in explorer.analysis(view).mentions if mention.reach]
        if mentions:
            strongest = max(
                mentions, key=lambda mention: mention.push.logits if mention.push else 0
            )
            return view, strongest.finding.name
    return explorer.with_sliders(views[0]), None
