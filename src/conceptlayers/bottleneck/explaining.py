"""Which concepts a text expresses in a bottleneck, and by which of its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd
import torch
from torch import Tensor

from conceptlayers.backbones.texts import Text
from conceptlayers.backbones.words import Alignment, Words
from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.bottleneck.network import Network
from conceptlayers.explanation import Finding, Word
from conceptlayers.words import STOP_WORDS, language_of


@dataclass(frozen=True)
class ScoredText:
    """One text's scores, and those of its content words."""

    layer: Bottleneck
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
        kept = [c for c in expressed if names[c] in self.layer.own or not self.layer.selective]
        others = [c for c in expressed if c not in kept]
        if others:
            best, places = self.word_scores[:, others].max(1)
            sure = {others[place] for place in places[best >= self.layer.evidence.word].tolist()}
            kept += [c for c in others if c == others[0] or c in sure]
        shown = sorted(kept[:k], key=expressed.index)
        return tuple(Finding(names[c], float(self.scores[c]), self._behind(c)) for c in shown)

    def _behind(self, concept: int) -> tuple[Word, ...]:
        assert self.words
        evidence = self.layer.evidence
        count = min(evidence.shown_words, len(self.word_scores))
        scores, places = self.word_scores[:, concept].topk(count)
        floor = min(float(scores[0]), evidence.shown_share * float(scores[0]))
        found = []
        for score, place in zip(scores.tolist(), places.tolist(), strict=True):
            start, end = self.words.spans[place]
            if score >= floor:
                found.append(Word(self.words.text[start:end], start, end, score))
        return tuple(found)


@torch.no_grad()
def score_texts(
    network: Network, texts: Sequence[Text], cut: int | None = None, batch_size: int | None = None
) -> Iterator[tuple[int, ScoredText]]:
    """Each text's place and scores, in the order in which the model reads them."""
    cut, layer = network.layer_at(cut)
    backbone = network.backbone
    for batch in network.stream([backbone.prompted(text) for text in texts], cut, batch_size):
        scores = layer.text_scores(batch).cpu()
        for place, row in enumerate(batch.rows.tolist()):
            alignment = Alignment.of(backbone, texts[row], batch.body[place])
            words = alignment.content_words(STOP_WORDS[language_of([alignment.read_text])])
            members = words.members if words else batch.body[:0]
            word_scores = layer.word_scores(batch, place, members)
            yield row, ScoredText(layer, scores[place], words, word_scores)


@torch.no_grad()
def word_table(network: Network, text: Text, cut: int | None) -> pd.DataFrame:
    """The scores of all of a text's words, stop words and punctuation included."""
    cut, layer = network.layer_at(cut)
    (batch,) = network.stream([network.backbone.prompted(text)], cut)
    words = Alignment.of(network.backbone, text, batch.body[0]).all_words()
    return words.table(layer.word_scores(batch, 0, words.members), layer.names)
