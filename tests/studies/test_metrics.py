import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, log_loss, roc_auc_score
from sklearn.neighbors import NearestNeighbors

from conceptlayers.bottleneck.heads import Head
from conceptlayers.bottleneck.weld.neighbours import neighbours_kept
from conceptlayers.studies.layers.stages import evaluate
from conceptlayers.studies.shared.config import HeadSettings
from conceptlayers.studies.shared.heads import train_head
from conceptlayers.studies.shared.metrics import auroc, bootstrap, cross_entropies, weighted_f1


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), min_size=1))
def test_weighted_f1_is_scikit_learns(pairs):
    labels, predicted = np.array(pairs).T
    expected = f1_score(labels, predicted, average="weighted", zero_division=0)
    assert weighted_f1(labels, predicted) == pytest.approx(expected)


def test_loss_and_intervals_match_other_libraries():
    rng = np.random.default_rng(0)
    logits, labels = rng.normal(size=(400, 3)), rng.integers(3, size=400)
    losses = cross_entropies(logits, labels)
    assert losses.mean() == pytest.approx(log_loss(labels, torch.tensor(logits).softmax(1)))
    theirs = stats.bootstrap([losses], np.mean, method="percentile", rng=rng).confidence_interval
    assert bootstrap(losses, 5000, 0) == pytest.approx(tuple(theirs), abs=0.005)


def test_a_head_is_kept_at_its_best_validation_loss():
    points = torch.randn(260, 10, generator=torch.Generator().manual_seed(0))
    labels = (points[:, 0] + 0.5 * points[:, 9] > 0).long()
    train, validation = (points[:60, :9], labels[:60]), (points[60:, :9], labels[60:])
    settings = HeadSettings(
        hidden=64,
        dropout=0.1,
        learning_rate=0.02,
        batch_size=20,
        patience=4,
        max_epochs=99,
        seeds=1,
    )
    head, losses = train_head(train, validation, ["a", "b"], settings, seed=0)
    assert len(losses) == np.argmin(losses) + 1 + settings.patience
    loss = torch.nn.functional.cross_entropy(head(validation[0]), validation[1])
    assert loss.item() == pytest.approx(min(losses))
    assert min(losses) < 0.5
    assert train_head(train, validation, ["a", "b"], settings, seed=0)[1] == losses
    assert train_head(train, validation, ["a", "b"], settings, seed=1)[1] != losses


def classifier(folder, predictions, swap):
    """One-hot embeddings of the predictions, and a head that reads them straight or swapped."""
    folder.mkdir()
    head = Head(2, 2, ["no", "yes"]).requires_grad_(False)
    head[1].weight.copy_(torch.eye(2))
    head[4].weight.copy_(torch.eye(2).flip(0) if swap else torch.eye(2))
    head[1].bias.zero_(), head[4].bias.zero_()
    head.save(folder / "0.safetensors")
    for split in ("train", "validation", "test"):
        np.save(folder / f"{split}.npy", np.eye(2, dtype=np.float32)[predictions])
    return {"embeddings": folder, "heads": folder}


def test_each_metric_pairs_the_right_head_with_the_right_embeddings(tmp_path):
    for split in ("validation", "test"):
        pd.DataFrame({"label": [0, 0, 0, 1, 1]}).to_parquet(tmp_path / f"{split}.parquet")
    original = classifier(tmp_path / "original", [0, 0, 1, 1, 1], swap=False)
    model = classifier(tmp_path / "model", [1, 0, 1, 1, 1], swap=True)
    main = original["embeddings"]
    evaluate.run(
        tmp_path, data=tmp_path, original=original, model=model, main=main, resamples=100, seed=0
    )
    values = pd.read_csv(tmp_path / "test.csv").set_index("metric").value
    expected = {
        "accuracy": 0.4,
        "agreement": 0.2,
        "compat_accuracy": 0.6,
        "compat_agreement": 0.8,
        "cosine": 0.8,
        "accuracy_delta": -0.4,
        "compat_accuracy_delta": -0.2,
        "compat_agreement_delta": -0.2,
    }
    assert values[list(expected)].to_dict() == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=2))
def test_auroc_is_scikit_learns_with_ties(pairs):
    ranks, truth = map(np.array, zip(*pairs, (0, True), (5, False), strict=True))
    assert auroc(ranks, truth) == pytest.approx(roc_auc_score(truth, ranks))


def test_neighbours_kept_match_a_brute_force_search():
    rng = np.random.default_rng(0)
    queries, index = rng.normal(size=(20, 8)), rng.normal(size=(60, 8))
    new_queries, new_index = (x + rng.normal(0, 0.5, x.shape) for x in (queries, index))

    def nearest(these, among):
        return NearestNeighbors(n_neighbors=10, metric="cosine").fit(among).kneighbors(these)[1]

    kept = neighbours_kept((queries, new_queries), (index, new_index))
    for name, among in {"neighbours": new_index, "compat_neighbours": index}.items():
        pairs = zip(nearest(queries, index), nearest(new_queries, among), strict=True)
        assert kept[name].tolist() == [len({*old} & {*new}) / 10 for old, new in pairs]
