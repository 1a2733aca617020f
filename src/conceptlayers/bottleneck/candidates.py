"""Candidates for a bottleneck's concepts, in the words of the user's texts."""

from collections.abc import Sequence

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.texts import Text
from conceptlayers.tagging.discovery import discover
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.phrases import index_phrases
from conceptlayers.tagging.protocols import DEFAULT_ENCODER
from conceptlayers.tagging.sample import PassageSample
from conceptlayers.words import STOP_WORDS

_NAMED_TEXTS = 3000


def phrases_of(model: Backbone, texts: Sequence[Text], count: int) -> list[str]:
    """Twice `count` names: those of discovered concepts, and then the texts' commonest phrases."""
    encoder = TransformerEncoder(
        model if model.task.embeds_sentences else DEFAULT_ENCODER, None, str(model.device)
    )
    sample = PassageSample.of([model.clipped(text) for text in texts[:_NAMED_TEXTS]], encoder)
    names = [found.concept.name for found in discover(sample, 2 * count)]
    index = index_phrases(sample.passages.strings, STOP_WORDS[sample.blank.settings.language])
    common = (index.spelling[phrase] for phrase, _ in index.text_counts.most_common())
    # Outside discovered names, a capital may be a person's.
    return list(dict.fromkeys([*names, *filter(str.islower, common)]))[: 2 * count]
