"""A model of natural language inference (NLI) as a judge. It is loaded when it is first asked."""

import tomllib
from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from conceptlayers.errors import InputError
from conceptlayers.tagging.arrays import Floats

if TYPE_CHECKING:
    from conceptlayers.tagging.text_classifier import TextClassifier

DEFAULT_JUDGE = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"

_HYPOTHESIS = "This text is about {}."
_PROBE_PENALTY = 0.05  # scikit-learn's C


class NliJudge:
    def __init__(
        self, source: str = DEFAULT_JUDGE, device: str = "auto", revision: str | None = None
    ) -> None:
        """`source` is a hub id or a folder. `revision` is the commit that a saved folder names."""
        self.revision = revision
        self.source = source
        self.device = device

    @cached_property
    def model(self) -> "TextClassifier":
        from conceptlayers.tagging.text_classifier import shared_classifier  # It imports torch.

        model = shared_classifier(self.source, self.device)
        if model.entailment is None:
            raise InputError(f"{self.source} can't be a judge: it has no label for entailment.")
        return model

    def entails(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each premise and hypothesis, the log odds that the one entails the other."""
        places = {pair: place for place, pair in enumerate(dict.fromkeys(pairs))}
        if not places:
            return np.empty(0, np.float32)
        logits, yes = self.model.logits([*places]), self.model.entailment
        odds: Floats = logits[:, yes] - scipy.special.logsumexp(
            np.delete(logits, yes or 0, axis=1), axis=1
        )
        return odds[[places[pair] for pair in pairs]]

    def is_about(self, wordings: Sequence[str], passages: Sequence[str]) -> Floats:
        """For each passage, the log odds that it says what the likeliest of the wordings says."""
        hypotheses = [_HYPOTHESIS.format(wording.rstrip(".")) for wording in wordings]
        odds = self.entails([(passage, each) for passage in passages for each in hypotheses])
        likeliest: Floats = odds.reshape(len(passages), len(wordings)).max(1)
        return likeliest

    def are_statements(self, wordings: Sequence[str]) -> list[bool]:
        """Whether each says something, as "rude staff" does, or only names it, as "staff" does."""
        return [
            bool(odds > 0) for odds in self.is_like(files(__package__) / "kinds.toml", wordings)
        ]

    def is_like(self, examples: Traversable, strings: Sequence[str]) -> Floats:
        """The log odds that each string is like a TOML file's list `yes`, and unlike its `no`.

        A logistic regression on the model's states tells them apart.
        """
        probes = self.model.probes
        if examples.name not in probes:
            probes[examples.name] = self._probe(examples)
        odds: Floats = probes[examples.name].decision_function(self.model.middle_states(strings))
        return odds

    def readable(self, texts: Sequence[str], usual: str) -> list[bool]:
        """Whether each text is in a language that it knows. An encoder may know more."""
        return self.model.readable(texts, usual)

    def _probe(self, examples: Traversable) -> Any:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        lists = tomllib.loads(examples.read_text("utf-8"))
        probe = make_pipeline(StandardScaler(), LogisticRegression(C=_PROBE_PENALTY))
        labels = [False] * len(lists["no"]) + [True] * len(lists["yes"])
        return probe.fit(self.model.middle_states([*lists["no"], *lists["yes"]]), labels)
