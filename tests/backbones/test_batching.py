import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from conceptlayers.backbones.tokens import Tokens, length_batches
from conceptlayers.bottleneck.weld.schedule import Schedule
from conceptlayers.errors import InputError

lengths = st.lists(st.integers(1, 80), min_size=1, max_size=60).map(np.array)


@given(lengths, st.integers(1, 300), st.none() | st.integers(1, 9), st.booleans())
def test_batches_cover_each_row_once_within_their_limits(sizes, tokens, texts, jitter):
    rng = np.random.default_rng(0) if jitter else None
    batches = list(length_batches(sizes, tokens=tokens, texts=texts, rng=rng))
    assert sorted(np.concatenate(batches)) == list(range(len(sizes)))
    for rows in batches:
        assert len(rows) == 1 or len(rows) * sizes[rows].max() <= tokens
        assert len(rows) <= (texts or len(sizes))


def test_grouping_by_length_wastes_little():
    sizes = np.random.default_rng(0).integers(5, 256, 3000)
    padded = sum(len(rows) * sizes[rows].max() for rows in length_batches(sizes))
    assert padded < 1.02 * sizes.sum()


@given(st.lists(st.lists(st.integers(0, 99), min_size=1, max_size=5), min_size=1), st.data())
def test_tokens_give_back_their_texts(texts, data):
    tokens = Tokens.pack(texts)
    rows = data.draw(st.permutations(range(len(texts))))
    positions, mask = tokens.locate(np.array(rows))
    assert tokens.ids[positions].tolist() == [token for row in rows for token in texts[row]]
    assert mask.sum(1).tolist() == [len(texts[row]) for row in rows]


@given(lengths, lengths, st.integers(1, 3000), st.integers(1, 3))
def test_a_weld_ends_at_its_tokens_or_epochs(first, second, tokens, epochs):
    corpora = [first, second]
    steps = Schedule(tokens, epochs, batch_tokens=100).batches(corpora, 0)
    sizes = [corpora[corpus][rows].sum() for corpus, rows in steps]
    everything = epochs * (first.sum() + second.sum())
    assert sum(sizes[:-1]) < tokens
    assert min(tokens, everything) <= sum(sizes) <= everything


def test_the_rate_is_torchs_warm_up_then_linear_decay():
    schedule = Schedule(learning_rate=0.5, warmup_steps=4)
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.5)
    decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, total_iters=6)
    expected = [0.125, 0.25, 0.375, 0.5]
    for _ in range(6):
        expected += decay.get_last_lr()
        optimizer.step()
        decay.step()
    assert [schedule.rate(step, 10) for step in range(10)] == pytest.approx(expected)


def test_a_schedule_must_end():
    with pytest.raises(InputError, match="tokens or epochs"):
        Schedule(tokens=None, epochs=None)
