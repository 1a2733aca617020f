"""Discovering and naming concepts, with real models at the defaults."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import demo_rows

from conceptlayers import Tagger, attach
from conceptlayers.tagging.clusters import find_clusters

OPINIONS = r"\b(good|great|terrible|excellent|friendly|rude|reasonable|definitely|recommend|return)"


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_planted_clusters_are_found(seed, count):
    rng = np.random.default_rng(seed)
    labels = np.arange(count).repeat(12)
    points = np.eye(16)[labels] + 0.08 * rng.normal(size=(len(labels), 16))
    meanings = torch.tensor(points - points.mean(0)).float()
    found = (meanings @ find_clusters(meanings, count).T).argmax(1).numpy()
    assert len(set(zip(labels, found, strict=True))) == len(set(found)) == count


def test_reviews_give_their_aspects_once_each_with_no_city_or_opinion(real_data):
    reviews = pd.read_parquet(real_data / "hotel_reviews/train.parquet").text[:300]
    model = Tagger.fit(reviews, 12)
    names = model.concepts
    assert {"location", "staff", "breakfast"} <= {*names}
    assert len({name.removesuffix("s") for name in names}) == len(names)
    assert not [name for name in names if name.istitle() or re.search(OPINIONS, name)]
    shares = model.tag(reviews).mean()
    assert (shares.diff().dropna() < 0.02).all(), "the commonest come first"
    found = model.mentions(["The staff were wonderful.", "The staff were rude."])
    assert found[found.concept == "staff"].row.tolist() == [0, 1]


@pytest.fixture(scope="module")
def mailed(backbone):
    """Bank messages as mails, and a model that was fitted on them."""
    rows = demo_rows("banking77")
    people = itertools.cycle(["Margaret Thornton", "Deepak Raman", "Lucy Ferreira", "Tom Becker"])
    emails = [
        f"Hi Sandra,\n\n{text}\nSee https://helpdesk.example.com/ticket/{n}\n\nKind regards,\n"
        f"{name}\n{name.split()[0].lower()}@example.com\nSent from my phone"
        for n, (text, name) in enumerate(zip(rows.text, people, strict=False))
    ]
    return emails, attach(backbone.model, emails, 12)


def test_signatures_links_and_people_are_no_concepts_and_are_not_saved(mailed, tmp_path):
    _, model = mailed
    model.save_pretrained(tmp_path)
    unwanted = "margaret|thornton|deepak|raman|lucy|ferreira|becker|sandra|helpdesk|example|https"
    assert not re.search(f"{unwanted}|regards|sent from", " ".join(model.concepts).lower())
    assert not re.search(unwanted, (tmp_path / "conceptlayers.json").read_text().lower())


def test_the_intents_of_mails_remain(mailed):
    (emails, model), rows = mailed, demo_rows("banking77")
    top = model.tag(emails).astype(int).idxmax(axis=1)
    assert pd.crosstab(top, rows.intent).max(axis=1).sum() > 0.6 * len(rows)


def test_copies_have_their_own_theme_and_a_greeting_has_none():
    crash = "The app crashes when I open it."
    greeting = "Hello, welcome to our live chat support, how can I help you today?"
    texts = [*demo_rows("banking77").text[:120], *[crash] * 70]
    tags = Tagger.fit(texts, 4).tag(texts)
    (name,) = tags.columns[tags.iloc[-1]]
    assert re.search("app|crash", name) and tags[name][:120].mean() < 0.1
    chats = [f"{greeting}\n{text}" for text in texts[:120]]
    assert not Tagger.fit(chats, 4).tag([greeting]).any(axis=None)


def test_a_name_may_be_a_topic_that_no_text_spells_out(backbone):
    plays = ["hit a home run", "struck out two batters", "stole second base", "loaded the bases"]
    whens = ["in the ninth inning", "in the first inning", "off the pitcher", "for the Yankees"]
    games = [f"He {play} {when}" for play in plays for when in [*whens, "at the ballpark"]]
    others = demo_rows("banking77").text[:40].tolist()
    model = attach(backbone.model, [*games, *others], 2)
    (name,) = model.tag(games).sum().nlargest(1).index
    assert name in ("baseball", "batting")


def test_a_name_keeps_its_particle(mailed):
    _, model = mailed
    names = [name for name in model.concepts if "top" in name.split()]
    assert names and all("top up" in name for name in names)
