"""Contrasts: concepts that are given as pairs of words, and belong to a text as a whole."""

import logging
import re
from collections.abc import Sequence

import torch
from torch import Tensor

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import masked_mean
from conceptlayers.errors import InputError
from conceptlayers.tagging.concepts import WordPairs

logger = logging.getLogger(__name__)

RANK = 3  # the most directions that a contrast has
_MAX_SWAPPED = 200
_MIN_SWAPPED = 20
# A direction is erased if it holds this share of the squared change that swapping causes.
_DIRECTION_SHARE = 0.1
_TEMPLATES = (
    "{} is here.",
    "I think that {} was right about it.",
    "We talked about {} work yesterday.",
    "{} has many years of experience and lives in the city.",
    "The report mentions {} twice, near the end.",
    "After a long day, {} went home.",
    "Everyone knew that {} plan would take time.",
    "{} studied at a university, and later joined a large company.",
)


def swap_words(text: str, pairs: WordPairs) -> str:
    """Replace each word of a pair with its partner, in both directions, keeping a capital."""
    partners: dict[str, str] = {}
    for first, second in pairs.items():
        partners.setdefault(first.lower(), second)
        partners.setdefault(second.lower(), first)

    def partner_of(match: re.Match[str]) -> str:
        partner = partners.get(match[0].lower(), match[0])
        return partner[0].upper() + partner[1:] if match[0][0].isupper() else partner

    words = "|".join(re.escape(word) for word in sorted(partners, key=len, reverse=True))
    return re.sub(rf"(?<!\w)(?:{words})(?!\w)", partner_of, text, flags=re.IGNORECASE)


def template_sentences(pairs: WordPairs) -> tuple[list[str], list[str]]:
    """Built-in sentences with the pairs' first words, and the same with their second."""
    first = [each.format(word) for each in _TEMPLATES for word in pairs]
    return first, [each.format(word) for each in _TEMPLATES for word in pairs.values()]


def fit_contrast(
    model: Backbone, name: str, pairs: WordPairs, texts: Sequence[str]
) -> tuple[Tensor, Tensor]:
    """The principal directions in which swapping the words moves a text's final state.

    They come as (RANK, width) orthonormal or zero rows, with the (RANK,) coordinates along them
    that lie halfway between the sides. Built-in sentences stand in if too few texts have the words.
    """
    originals = [text for text in texts if swap_words(text, pairs) != text][:_MAX_SWAPPED]
    swapped = [swap_words(text, pairs) for text in originals]
    if len(originals) < _MIN_SWAPPED:
        logger.warning(
            "%d texts have the words of the contrast %r, and it takes %d. Built-in sentences stand "
            "in, which erase it less well.",
            len(originals),
            name,
            _MIN_SWAPPED,
        )
        originals, swapped = template_sentences(pairs)
    before = _final_states(model, originals)
    after = _final_states(model, swapped)
    if torch.allclose(before, after, atol=1e-4):
        raise InputError(f"The model can't tell the two sides of the contrast {name!r} apart.")
    _, singular_values, directions = torch.linalg.svd(after - before, full_matrices=False)
    kept = singular_values.square() >= _DIRECTION_SHARE * singular_values.square().sum()
    kept[0] = True
    erasers = (directions * kept[:, None])[:RANK]
    return erasers, erasers @ (before + after).mean(0) / 2


@torch.no_grad()
def _final_states(model: Backbone, texts: Sequence[str]) -> Tensor:
    """Each text's mean final state, over the tokens that the model's output is read from."""
    means = torch.empty(len(texts), model.width)
    for batch in model.batches(model.tokenize(map(model.prompted, texts))):
        batch = model.carried(batch, model.depth, model.states(batch, [model.depth])[model.depth])
        focus = model.task.focus(batch.ids)
        read = focus if focus is not None and focus.any(1).all() else batch.ordinary
        means[batch.rows] = masked_mean(batch.states.float(), read).cpu()
    return means
