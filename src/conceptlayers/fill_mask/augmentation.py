"""From one masked sentence to several that mean the same."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from conceptlayers.errors import InputError
from conceptlayers.fill_mask.masked_lm import MaskedLM
from conceptlayers.fill_mask.sentences import MASK, checked, masked_again
from conceptlayers.fill_mask.words import is_content

# A full sentence and the word to keep, to rewordings of it.
Reword = Callable[[str, str], Sequence[str]]


def paraphrase(model: MaskedLM, sentence: str, reword: Reword) -> list[str]:
    """Fill the mask, reword, and mask that word again. Rewordings that lost it are dropped."""
    word = filler(model, sentence)
    if word is None:
        return []
    masked = (masked_again(text, word) for text in reword(sentence.replace(MASK, word), word))
    return [text for text in dict.fromkeys(masked) if text and text != sentence]


def filler(model: MaskedLM, sentence: str) -> str | None:
    """The best completion of more than three letters that is no stop word or sub-word.

    A word that the sentence already has is passed over, as it couldn't be masked again.
    """
    for token in np.argsort(-model.log_probabilities([sentence])[0], kind="stable")[:1000]:
        word = model.word(int(token), sentence) or ""
        if len(word) > 3 and is_content(word) and masked_again(sentence.replace(MASK, word), word):
            return word
    return None


def read_paraphrases(path: Path) -> dict[str, list[str]]:
    """A JSON object from each masked sentence to its masked paraphrases."""
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read paraphrases from {path}: {error}") from None
    return checked_paraphrases(content, str(path))


def checked_paraphrases(content: object, origin: str) -> dict[str, list[str]]:
    if not isinstance(content, Mapping):
        raise InputError(f"{origin} must map each masked sentence to a list of masked paraphrases.")
    found = {}
    for sentence, texts in content.items():
        if not (isinstance(texts, list | tuple) and all(isinstance(t, str) for t in texts)):
            raise InputError(f"{origin}: the paraphrases of {sentence!r} must be a list of texts.")
        try:
            found[checked(sentence)] = [checked(text) for text in texts]
        except InputError as error:
            raise InputError(f"{origin}, under {sentence!r}: {error}") from None
    return found
