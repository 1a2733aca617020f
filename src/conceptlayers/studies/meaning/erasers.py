"""Ways to remove a concept from sentences. Each gives their (sentences, dimension) embeddings."""

import re
from dataclasses import replace
from functools import cache, cached_property

import pandas as pd
import torch
from concept_erasure import LeaceEraser
from torch import Tensor

from conceptlayers.backbones.corpus import Corpus
from conceptlayers.bottleneck.calibration import ScoreSettings
from conceptlayers.bottleneck.network import Network
from conceptlayers.bottleneck.weld.neighbours import Embeddings
from conceptlayers.studies.shared.halves import HALVES

THRESHOLD = ScoreSettings().threshold


class Erasers:
    def __init__(self, network: Network, corpus: Corpus, sentences: pd.DataFrame) -> None:
        self.network = network
        self.corpus = corpus
        self.sentences = sentences
        self.cut, self.layer = network.layer_at(None)
        self.half = sentences["half"].to_numpy()
        self.unedited = network.embeddings(corpus)
        self._attenuated = cache(self._attenuate)

    def attenuate(self, concept: str, factor: float, threshold: float = THRESHOLD) -> Embeddings:
        return self._attenuated(concept, factor, threshold)

    def _attenuate(self, concept: str, factor: float, threshold: float) -> Embeddings:
        edit = replace(self.network.edits({concept: factor})[self.cut], threshold=threshold)
        return self.network.embeddings(self.corpus, {self.cut: edit})

    def matched_threshold(self, concept: str, like: str) -> float:
        """Find the threshold at which `concept` is gated on as many tokens as `like` is."""
        if not self.layer.selective:
            return THRESHOLD
        own = self._token_scores[:, self.layer.names.index(concept)]
        other = self._token_scores[:, self.layer.names.index(like)]
        return float(own.quantile((other <= THRESHOLD).float().mean()))

    @cached_property
    def _token_scores(self) -> Tensor:
        batches = self.network.stream(self.corpus, self.cut)
        return torch.cat([self.layer.token_scores(b.states[b.content]) for b in batches])

    def multiply(self, concept: str, factor: float) -> Embeddings:
        edit = self.network.edits(multiply={concept: factor}, cut=self.cut)
        return self.network.embeddings(self.corpus, edit)

    def delete(self, keywords: list[str]) -> Embeddings:
        pattern = re.compile(rf"\b({'|'.join(map(re.escape, keywords))})\b", re.IGNORECASE)
        texts = self.sentences["text"].tolist()
        prompt = self.network.task.prompts[0]
        rows = [row for row, text in enumerate(texts) if pattern.search(text)]
        edited = self.unedited.copy()
        edited[rows] = self.network.embeddings([prompt + pattern.sub("", texts[r]) for r in rows])
        return edited

    def leace(self, aspect: str) -> Embeddings:
        """Linear erasure from the embeddings, fitted to the other half's labels of a mention."""
        embeddings = torch.from_numpy(self.unedited).double()
        mentions = torch.tensor((self.sentences[aspect] != "").to_numpy(float))
        edited = self.unedited.copy()
        for half in HALVES:
            own = self.half == half
            edited[own] = LeaceEraser.fit(embeddings[~own], mentions[~own])(embeddings[own]).numpy()
        return edited
