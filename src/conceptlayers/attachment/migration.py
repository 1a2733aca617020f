"""Reading a folder of format 2, as if it had been saved in today's.

Its scores, contrasts and steering carry over as they are. It found clauses by a direction and a
threshold for each concept, which become that concept's classifier of passages.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from conceptlayers.attachment.decoder_states import baseline_state
from conceptlayers.attachment.scores import Embedder, embed_texts
from conceptlayers.attachment.state import Attachment
from conceptlayers.attachment.word_lists import LONGEST
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.formats.folder import Folder
from conceptlayers.formats.hub import is_hub_id
from conceptlayers.formats.tensors import prefixed, under
from conceptlayers.hardware import Precision
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.background import Background
from conceptlayers.tagging.concepts import NamedConcept, cosine_classifier
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.languages import known_languages
from conceptlayers.tagging.protocols import Vocabulary
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.saving import reader_contents
from conceptlayers.tagging.settings import ReadingSettings
from conceptlayers.words import content_stems

# Its thresholds were meant for a smoothed reading of a clause, and the lowest would match any.
_LOWEST_THRESHOLD = 0.2
_VECTOR_MATCH = 0.45  # the cosine from which a passage is about what a concept's vector stands for
# It kept its topics' directions alone. These are a typical topic's length and size.
_TOPIC_LENGTH = 0.7
_TOPIC_SIZE = 20.0


class MappedEncoder(TransformerEncoder):
    """Embeds passages by a linear map of a model's states, as format 2 holds no borrowed encoder.

    `source` names that encoder, which is loaded only to add a concept. A model that came from
    format 2 keeps reading so when it is saved again, and its manifest then says `mapped`.
    """

    def __init__(
        self, source: Backbone | str, model: Backbone, embedder: Embedder, centre: Tensor
    ) -> None:
        super().__init__(source, device=str(model.device))
        self.model = model
        self.embedder = embedder
        self.centre = centre

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.model.tokenizer)

    def embed(self, texts: Sequence[str], precision: Precision = "float32") -> Floats:
        return (embed_texts(self.model, self.embedder, texts) + self.centre).numpy()

    def moved(self, old: Backbone, new: Backbone) -> Self:
        moved = super().moved(old, new)
        moved.model = new
        return moved


def is_mapped(reader: Reader) -> bool:
    """Whether a reader embeds passages through its attached model, and so can't be saved alone."""
    return isinstance(reader.encoder, MappedEncoder)


def restored_encoder(
    original: Backbone,
    folder: Folder,
    borrowed: Mapping[str, Any] | None,
    embedder: Embedder,
    centre: Tensor,
) -> MappedEncoder | None:
    """The `MappedEncoder` that a manifest's entry `borrowed` describes, if it describes one."""
    if not (borrowed and borrowed.get("mapped")):
        return None
    source = borrowed.get("name", "")
    if borrowed.get("copied"):  # It is loaded now, as the folder may be gone when it is needed.
        source = folder.encoder(borrowed, str(original.device))
    return MappedEncoder(source, original, embedder, centre)


def saved_encoder(attachment: Attachment) -> tuple[dict[str, Any], Backbone | None] | None:
    """The manifest's entry for a `MappedEncoder`, and the model to copy. `None` for any other."""
    encoder = attachment.encoder
    if not isinstance(encoder, MappedEncoder):
        return None
    source = encoder.source
    if isinstance(source, str) and is_hub_id(source):
        return {"mapped": True, "name": source}, None
    if isinstance(source, str) and not (source and Path(source).is_dir()):
        return {"mapped": True}, None  # Its folder is gone, and only `add` would need it.
    rules = asdict(encoder.backbone.task.rules)
    return {"mapped": True, "copied": True, "rules": rules}, encoder.backbone


def upgraded(folder: Folder, original: Backbone) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """A folder's manifest entry `attachment` and its tensors, as today's format names them."""
    manifest, saved = folder.manifest, folder.tensors()
    if manifest["format_version"] != 2:
        return manifest["attachment"], saved
    (layer,) = manifest["layers"]
    setup = manifest["attachment"]
    old = under(f"layers.{layer['cut']}.", saved)
    readable = known_languages(Vocabulary.of(original.tokenizer))
    settings = ReadingSettings(setup["language"], readable, precision="float32")
    topics = old["background.topics"].numpy()
    background = Background(
        centre=old["background.centre"].numpy(),
        covariance=old["background.covariance"].numpy(),
        topics=_TOPIC_LENGTH * topics,
        sizes=np.full(len(topics), _TOPIC_SIZE, np.float32),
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
    reader, _, tensors = reader_contents(
        Reader(TransformerEncoder(original), settings, background, concepts)
    )
    for before, now in {
        "rows": "rows",
        "steering": "steering",
        "reader": "meanings",
        "background": "spread",
    }.items():
        tensors |= prefixed(f"{now}.", under(f"{before}.", old))
    tensors["rows.spellings"] = torch.zeros(len(concepts), 0, LONGEST, dtype=torch.int32)
    tensors["rows.word_weights"] = torch.zeros(len(concepts), 0)
    depths = setup["steering_depths"]
    decoder = None
    if original.task.generates:
        decoder = _decoder_settings(depths)
        tensors["steering.any_topic"] = baseline_state(original, depths)  # `add` needs it.
    entry = {
        "settings": {"cut": layer["cut"], "steering_depths": depths, "decoder": decoder},
        "encoder": setup["encoder"] and {"name": setup["encoder"], "mapped": True},
        "reader": reader,
    }
    return entry, tensors


def _decoder_settings(depths: Sequence[int]) -> dict[str, Any]:
    """Format 2 clamped every token, the prompt's too. It had no words, so it never paused."""
    return {
        "floor": 0.4,
        "ceiling": -0.04,
        "unlowered_depths": len(depths) // 2,
        "spares_prompt": False,
        "words": 0,
        "opening_share": 1.0,
        "first_push": 0.27,
        "later_push": 0.05,
    }


def _concept(name: str, is_own: bool, row: Mapping[str, Tensor], language: str) -> NamedConcept:
    if row["erasers"].any():  # A contrast's words weren't saved.
        return NamedConcept(name, pairs=(("", ""),))
    classifiers = (
        cosine_classifier(row["gates"].numpy(), max(_LOWEST_THRESHOLD, float(row["thresholds"]))),
        cosine_classifier(row["vectors"].numpy(), _VECTOR_MATCH),
    )
    # `rename` may have given it a name that says nothing, and then this matches nothing.
    keywords = (content_stems(name, language),) if is_own else ()
    return NamedConcept(
        name, "user" if is_own else "texts", keywords=keywords, classifiers=classifiers
    )
