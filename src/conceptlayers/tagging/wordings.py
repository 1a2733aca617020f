"""The direction in which a name or a phrase differs from an arbitrary word."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.protocols import Encoder

# Unrelated nouns. Their mean embedding is what all words have in common.
_PLAIN_WORDS = (
    "thing time people work way world life part place case point group number fact idea water "
    "city money game music health law animal plant machine science history family school weather"
)
# A short name is also embedded as people use it, with praise and complaint cancelling out.
_TEMPLATES = ("{}", "the {} was great", "the {} was terrible")
_LONGEST_NAME = 3  # words

_PLAIN: WeakKeyDictionary[Encoder, Floats] = WeakKeyDictionary()


def directions(encoder: Encoder, phrases: Sequence[str]) -> Floats:
    """(phrases, size): the unit vectors in which names or examples differ from any word.

    They aren't centred on a corpus. One would then say "unlike the corpus", and match any
    passage that is.
    """
    plain = _plain(encoder)
    is_name = np.array([len(phrase.split()) <= _LONGEST_NAME for phrase in phrases], bool)
    texts = [
        template.format(phrase) if is_short else phrase
        for phrase, is_short in zip(phrases, is_name, strict=True)
        for template in _TEMPLATES
    ]
    embeddings = encoder.embed_names(texts).reshape(len(phrases), *plain.shape).mean(1)
    return unit(embeddings - np.where(is_name[:, None], plain.mean(0), plain[0]))


def plain_word(encoder: Encoder) -> Floats:
    """The (size,) embedding of a word that means nothing in particular."""
    embedding: Floats = _plain(encoder)[0]
    return embedding


def _plain(encoder: Encoder) -> Floats:
    """(templates, size): the mean embedding of the plain words in each template."""
    if encoder not in _PLAIN:
        words = _PLAIN_WORDS.split()
        texts = [template.format(word) for template in _TEMPLATES for word in words]
        _PLAIN[encoder] = (
            encoder.embed_names(texts).reshape(len(_TEMPLATES), len(words), -1).mean(1)
        )
    return _PLAIN[encoder]
