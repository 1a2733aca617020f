"""Which concepts a text expresses, and by which of its words. Where none is sure, none is named."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from conceptlayers.analysis.contributions import as_encoded
from conceptlayers.analysis.explanation import Finding, Word
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.texts import Text
from conceptlayers.backbones.words import Alignment, Words
from conceptlayers.layer.attached import AttachedNetwork
from conceptlayers.layer.base import ConceptLayer, Reading
from conceptlayers.layer.host import Host
from conceptlayers.layer.intervention import Factors
from conceptlayers.words import STOP_WORDS, language_of

_SHOWN_WORDS = 5
# A word is shown behind a concept if it scores this share of the strongest word's score.
_SHOWN_SHARE = 0.75


@dataclass(frozen=True)
class ScoredText:
    """One text's scores, and those of its content words."""

    layer: ConceptLayer
    scores: Tensor  # (concepts,)
    words: Words | None  # `None` if the model can't read the text
    word_scores: Tensor  # (words, concepts)

    @property
    def expressed(self) -> Tensor:
        """(concepts,): whether the text expresses each."""
        return self.layer.expressed(self.scores, self.word_scores)

    def findings(self, k: int) -> tuple[Finding, ...]:
        """At most `k` expressed concepts, the highest first.

        The user's own come before any other. Of the others, each after the first must
        be the best for some word that is sure of it, which leaves out the first one's near misses.
        """
        names = self.layer.names
        order = self.scores.argsort(descending=True, stable=True)
        expressed = order[self.expressed[order]].tolist()
        kept = [
            c for c in expressed if names[c] in self.layer.own or not self.layer.evidence.selective
        ]
        others = [c for c in expressed if c not in kept]
        if others:
            best, places = self.word_scores[:, others].max(1)
            sure = {others[place] for place in places[best >= self.layer.evidence.word].tolist()}
            kept += [c for c in others if c == others[0] or c in sure]
        shown = sorted(kept[:k], key=expressed.index)
        return tuple(Finding(names[c], float(self.scores[c]), self._behind(c)) for c in shown)

    def _behind(self, concept: int) -> tuple[Word, ...]:
        assert self.words
        scores, places = self.word_scores[:, concept].topk(min(_SHOWN_WORDS, len(self.word_scores)))
        floor = min(float(scores[0]), _SHOWN_SHARE * float(scores[0]))
        found = []
        for score, place in zip(scores.tolist(), places.tolist(), strict=True):
            start, end = self.words.spans[place]
            if score >= floor:
                found.append(Word(self.words.text[start:end], start, end, score))
        return tuple(found)


def score_words(
    host: Host[Any],
    layer: ConceptLayer,
    texts: Sequence[Text],
    batch: Batch,
    reading: Reading,
) -> Iterator[ScoredText]:
    """Score the content words of each text of a batch, whose rows are places in `texts`."""
    for place, row in enumerate(batch.rows):
        alignment = Alignment.of(host.backbone, texts[row], batch.body[place])
        language = layer.language or language_of([alignment.read_text])
        words = alignment.content_words(STOP_WORDS[language])
        scores = reading.scores[place].cpu()
        word_scores = scores.new_zeros(0, len(scores))
        if words and words.spans:
            word_scores = reading.word_scores(place, words.members.to(batch.ids.device)).cpu()
        yield ScoredText(layer, scores, words, word_scores)


@torch.no_grad()
def score_texts(
    host: Host[Any], texts: Sequence[Text], cut: int | None = None
) -> Iterator[tuple[int, ScoredText]]:
    """Each text's place and scores, in the order in which the model reads them."""
    _, layer = host.layer_at(cut)
    for batch in host.batches([host.backbone.prompted(text) for text in texts]):
        scored = score_words(host, layer, texts, batch, host.read(batch, cut))
        yield from zip(batch.rows.tolist(), scored, strict=True)


@torch.no_grad()
def word_table(host: Host[Any], text: Text, cut: int | None) -> pd.DataFrame:
    """The scores of all of a text's words, stop words and punctuation included."""
    (batch,) = host.batches([host.backbone.prompted(text)])
    words = Alignment.of(host.backbone, text, batch.body[0]).all_words()
    scores = torch.empty(0, len(host.names(cut)))
    if words.spans:
        scores = host.read(batch, cut).word_scores(0, words.members.to(batch.ids.device))
    return words.table(scores, host.names(cut))


@torch.no_grad()
def word_weights(network: AttachedNetwork, text: Text, attenuate: Factors) -> "pd.Series[float]":
    """The weight that `attenuate` gives each of a text's words."""
    factors = network.edits(attenuate)[network.cut].attenuate
    (batch,) = network.stream(as_encoded(network.task, [text]), network.cut)
    weights = network.attachment.token_weights(batch, factors) if factors else batch.mask.float()
    words = Alignment.of(
        network.backbone, text, batch.body[0], network.task.default_prompt
    ).all_words()
    return words.table(weights.cpu()[0, words.first_tokens, None], ["weight"])["weight"]
