"""Built-in and generated texts, on which a decoder is fitted beside any of the user's."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import cycle, islice
from typing import Any

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.lending import decoder_of
from conceptlayers.hardware import seeded

_SENTENCES = 8  # for one concept
_SLOTS = 4  # of a template
_PHRASE_CHARACTERS = 80
# A heading that asks for the topic, and the passage's first word, which starts it off as prose.
_HEADINGS = (
    ("Topic: {}\n\n", "The"),
    ('From an encyclopedia, in the category "{}":\n\n', "The"),
    ("Latest news on {}:\n\n", "A"),
    ("An article about {}.\n\n", "In"),
)
_PASSAGES_A_HEADING = 2
_PASSAGE_TOKENS = 32
_BATCH = 96


@dataclass(frozen=True)
class GeneralTexts:
    """`general.toml` explains each list."""

    sentences: list[str]
    templates: list[str]
    topics: list[str]


@cache
def general_texts() -> GeneralTexts:
    text = files("conceptlayers.attachment").joinpath("general.toml").read_text("utf-8")
    return GeneralTexts(**tomllib.loads(text))


def topic_sentences(phrases: Sequence[str], words: Sequence[str]) -> list[str]:
    """Sentences that are full of a concept's best `words`. Every other one has one of its phrases.

    A decoder may know a phrase, such as a book's title, of which the words say little.
    """
    fillers = list(islice(cycle(words or phrases), _SENTENCES * _SLOTS))
    groups = [fillers[start::_SENTENCES] for start in range(_SENTENCES)]
    for group, phrase in zip(groups[::2], cycle(phrases)):
        group[0] = phrase
    return _filled([[filler[:_PHRASE_CHARACTERS] for filler in group] for group in groups])


def general_topic_sentences() -> list[str]:
    """The same kind of sentences, on a spread of everyday topics."""
    return _filled([topic.split() for topic in general_texts().topics])


def generated_passages(model: Backbone, seed: int) -> list[str]:
    """What a decoder writes on those topics, so that concepts can be discovered without texts."""
    starts = [
        (heading.format(topic.split()[0]), word)
        for topic in general_texts().topics
        for heading, word in _HEADINGS * _PASSAGES_A_HEADING
    ]
    options: dict[str, Any] = {"do_sample": True, "temperature": 1.0, "top_k": 20, "top_p": 1.0}
    options |= {"min_new_tokens": _PASSAGE_TOKENS, "max_new_tokens": _PASSAGE_TOKENS}
    with seeded(seed, model.device):
        rests = decoder_of(model).generate(list(map("".join, starts)), _BATCH, **options)
    return [word + rest for (_, word), rest in zip(starts, rests, strict=True)]


def _filled(groups: Sequence[Sequence[str]]) -> list[str]:
    templates = cycle(general_texts().templates)
    return [next(templates).format(*group) for group in groups]
