"""The meaning study's measures can fail, and its controls can win."""

import numpy as np
import pytest
import torch

from conceptlayers.studies.meaning.stages import attribute
from conceptlayers.studies.meaning.stages.class_names import draw_names, share_right
from conceptlayers.studies.shared.effects import rate, rate_difference

TEXT = "The prices at the football match were far too high."


def test_unrelated_names_score_by_what_they_know_of_the_classes():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=2000)
    informed = np.eye(3)[labels][:, [2, 0, 1]]
    for scores, expected in [(informed, 1), (rng.random((2000, 10)), 1 / 3)]:
        draws = draw_names(scores[:1000], labels[:1000], 3, seed=0)
        right = share_right(scores[1000:], labels[1000:], draws)
        assert right.mean() == pytest.approx(expected, abs=0.03)


def test_deleting_words_confirms_true_contributions_and_refutes_false_ones(fitted, monkeypatch):
    """The head calls a text class 1 as far as the word "prices" is in it."""
    whole, without = torch.from_numpy(fitted.encode([TEXT, TEXT.replace("prices", "")]))
    direction = 8 * (whole - without) / (whole - without).square().sum()
    head = torch.nn.Linear(len(whole), 2).requires_grad_(False)
    head.weight[:] = torch.stack([0 * direction, direction])
    head.bias[:] = torch.tensor([0, 4 - direction @ whole])

    def drop():
        rng = np.random.default_rng(0)
        return attribute.deletion_drops(fitted._network, head, TEXT, 1, rng)["main"]

    assert drop() == pytest.approx(np.tanh(2), abs=1e-3)  # from a logit of 4 to one of -4
    true = attribute.contributions
    monkeypatch.setattr(attribute, "contributions", lambda *arguments: -true(*arguments))
    assert drop() < 0.2


def test_a_difference_of_rates_has_newcombes_interval():
    """Example (a) of Newcombe (1998), Statistics in Medicine 17: 56 of 70 against 48 of 80."""
    first, second = (rate(np.arange(rows) < hits) for hits, rows in [(56, 70), (48, 80)])
    found = rate_difference(first, second)
    assert [found[key] for key in ("value", "ci_low", "ci_high")] == pytest.approx(
        [0.2, 0.0524, 0.3339], abs=1e-4
    )
