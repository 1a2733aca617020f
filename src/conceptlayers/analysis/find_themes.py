"""`find_themes`: from texts straight to their themes, with no model to keep."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from conceptlayers.analysis.counting import count
from conceptlayers.analysis.grouping import groups_of
from conceptlayers.analysis.themes import Themes, summarise
from conceptlayers.backbones.loading import check_loadable
from conceptlayers.backbones.sampling import sample_texts
from conceptlayers.backbones.texts import checked_texts
from conceptlayers.errors import InputError, check_whole
from conceptlayers.reading.concepts import OwnConcepts, define
from conceptlayers.reading.encoder import DEFAULT_ENCODER, Encoder
from conceptlayers.reading.sample import LONGEST_TEXT, Sample
from conceptlayers.reading.sentiment import Choice, checked_model


def find_themes(
    texts: Iterable[str],
    by: Iterable[Any] | None = None,
    *,
    concepts: int = 30,
    include: OwnConcepts = (),
    sentiment: Choice = True,
    encoder: str | os.PathLike[str] = DEFAULT_ENCODER,
    seed: int = 0,
    device: str = "auto",
) -> Themes:
    """Discover the themes of some texts, and summarise them as `AttachedModel.themes` does.

    This is quicker than `attach` and then `themes`, but leaves no model to teach or to save.

    Args:
        texts: Themes are discovered in a sample of them, and counted in all.
        by: A category, number or date for each text, by which they are compared.
        concepts: How many themes there are to be, at most. All of `include` are kept.
        include: Themes of your own, in the forms that `attach` takes.
        sentiment: False for none, or the hub id or folder of another classifier to judge it.
        encoder: The sentence encoder that reads passages. The default reads English only.
        seed: For the sample of the texts.
        device: "cpu", "cuda" or "mps". By default, the best there is.
    """
    check_whole(concepts=concepts, seed=seed)
    own = define(include)
    if any(concept.pairs for concept in own):
        raise InputError("A contrast belongs to no passage, so it can't be a theme.")
    if not (concepts or own):
        raise InputError("Ask for at least one theme, with `concepts` or `include`.")
    listed = list(checked_texts(texts))
    groups = groups_of(texts, listed, by)
    sampled = sample_texts(listed, seed, characters=LONGEST_TEXT)
    check_loadable(encoder, device)
    judge = checked_model(sentiment)

    remembering = _RememberingEncoder(os.fspath(encoder), device=device)
    sample = Sample.of(sampled, remembering)
    remembering.is_learning = False
    chosen = sample.matched(own)
    if concepts > len(own):
        found = sample.discovered(concepts - len(own), [concept.name for concept in own])
        chosen += [each.concept for each in found]
    if not chosen:
        cause = "have no words in common" if sample.is_readable else "are in another language"
        raise InputError(f"No theme could be found: the texts {cause}.")
    return summarise(count(sample.reader(chosen), listed, groups, judge, device), groups)


class _RememberingEncoder(Encoder):
    """Keeps the embeddings of the sample's passages, so that counting needn't read them again."""

    def __init__(self, source: str, device: str) -> None:
        super().__init__(source, device=device)
        self.is_learning = True
        self._known: dict[str, Tensor] = {}

    def embed(self, texts: Sequence[str]) -> Tensor:
        if not texts:
            return super().embed(texts)
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        read = dict(zip(new, super().embed(new), strict=True))
        if self.is_learning:
            self._known |= read
        return torch.stack([read[text] if text in read else self._known[text] for text in texts])
