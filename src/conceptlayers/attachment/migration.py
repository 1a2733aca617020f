"""Reading a folder of format 2, as if it had been saved in today's.

Its scores, contrasts and steering carry over as they are. It found clauses by a direction and a
threshold for each concept, which become that concept's detector of passages.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from conceptlayers.attachment.directions import any_topic_state
from conceptlayers.attachment.state import EditSettings
from conceptlayers.attachment.steering import DecoderSettings
from conceptlayers.attachment.word_lists import WordList
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.buffers import prefixed, under
from conceptlayers.reading import storing
from conceptlayers.reading.background import Background
from conceptlayers.reading.concepts import Concept
from conceptlayers.reading.encoder import Encoder
from conceptlayers.reading.languages import known_languages
from conceptlayers.reading.matching import plain_detector
from conceptlayers.reading.reader import Reader
from conceptlayers.reading.settings import ReadingSettings
from conceptlayers.words import content_stems

# Its thresholds were meant for a smoothed reading of a clause, and the lowest would match any.
_LOWEST_THRESHOLD = 0.2
_VECTOR_MATCH = 0.45  # the cosine from which a passage is about what a concept's vector stands for
# It kept its topics' directions alone. These are a typical topic's length and size.
_TOPIC_LENGTH = 0.7
_TOPIC_SIZE = 20.0


def from_format_2(
    manifest: Mapping[str, Any], saved: Mapping[str, Tensor], original: Backbone
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The manifest's entry `attachment`, and the tensors."""
    (layer,) = manifest["layers"]
    setup = manifest["attachment"]
    old = under(f"layers.{layer['cut']}.", saved)
    settings = ReadingSettings(setup["language"], known_languages(original.tokenizer))
    topics = old["background.topics"]
    background = Background(
        centre=old["background.centre"],
        covariance=old["background.covariance"],
        topics=_TOPIC_LENGTH * topics,
        sizes=torch.full((len(topics),), _TOPIC_SIZE),
        words=(),
        word_vectors=topics[:0],
    )
    concepts = tuple(
        _concept(
            name,
            name in layer["own"],
            {key: rows[place] for key, rows in under("rows.", old).items()},
            settings.language,
        )
        for place, name in enumerate(layer["concepts"])
    )
    reader, tensors = storing.stored(Reader(Encoder(original), settings, background, concepts))
    tensors = prefixed("reader.", tensors)
    for before, now in {
        "rows": "rows",
        "steering": "steering",
        "reader": "meanings",
        "background": "spread",
    }.items():
        tensors |= prefixed(f"{now}.", under(f"{before}.", old))
    for name, empty in zip(("spellings", "word_weights"), WordList({}).packed(0), strict=True):
        tensors[f"rows.{name}"] = torch.stack(len(concepts) * [empty])
    depths = setup["steering_depths"]
    decoder = None
    if original.task.generates:
        decoder = _decoder_settings(depths)
        tensors["steering.any_topic"] = any_topic_state(original, depths)  # `add` needs it.
    entry = {
        "settings": asdict(EditSettings(layer["cut"], depths, decoder)),
        "encoder": setup["encoder"] and {"name": setup["encoder"], "mapped": True},
        "reader": reader,
    }
    return entry, tensors


def _decoder_settings(depths: Sequence[int]) -> DecoderSettings:
    """It raised every token, the prompt's too. Without words, a push never rests."""
    return DecoderSettings(
        floor=0.4,
        ceiling=-0.04,
        unlowered_depths=len(depths) // 2,
        spares_prompt=False,
        words=0,
        opening_share=1.0,
        first_push=0.27,
        later_push=0.05,
    )


def _concept(name: str, is_own: bool, row: Mapping[str, Tensor], language: str) -> Concept:
    if row["erasers"].any():  # A contrast's words weren't saved.
        return Concept(name, pairs=(("", ""),))
    detectors = (
        plain_detector(row["gates"], max(_LOWEST_THRESHOLD, float(row["thresholds"]))),
        plain_detector(row["vectors"], _VECTOR_MATCH),
    )
    # `rename` may have given it a name that says nothing, and then this matches nothing.
    keywords = (content_stems(name, language),) if is_own else ()
    return Concept(name, "user" if is_own else "texts", keywords=keywords, detectors=detectors)
