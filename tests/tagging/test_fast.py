"""Fast reading, beside the exact reader and people's labels."""

import copy

import pandas as pd
import pytest
from samples import MINILM, demo_rows
from sklearn.metrics import f1_score

from conceptlayers import ConceptModel, attach
from conceptlayers.backbones.sampling import hold_out, sample_texts


def test_it_agrees_with_the_exact_reader_on_the_same_passages(attached, sentences):
    found = (attached.mentions(sentences[:80], fast=fast) for fast in (False, True))
    exact, fast = (each[each.concept.isin(["price", "service"])] for each in found)
    assert list(fast) == list(exact)
    both = exact.merge(fast, on=["row", "concept", "start", "end", "passage"])
    assert 2 * len(both) / (len(exact) + len(fast)) > 0.75


def test_the_fit_reports_the_agreement_on_its_held_out_texts(attached, sentences):
    _, unseen = hold_out(sample_texts([*sentences, *demo_rows("ag_news").text[:80]], 0))
    exact, fast = (attached.tag(unseen, fast=fast) for fast in (False, True))
    expected = f1_score(exact, fast, average="micro")
    assert attached.fidelity["fast_agreement"] == pytest.approx(expected)


def test_it_asks_the_encoder_only_about_a_concept_that_the_fit_never_met(attached, monkeypatch):
    model = copy.copy(attached).add("wifi")
    model.tag("Warm up.", fast=True)
    encoder = model._attachment.reader.encoder
    asked, embed = [], encoder.embed
    monkeypatch.setattr(
        encoder, "embed", lambda texts, *rest: asked.extend(texts) or embed(texts, *rest)
    )
    tags = model.tag(["The prices are too high.", "The wifi kept dropping."], fast=True)
    assert tags[["price", "wifi"]].to_numpy().tolist() == [[True, False], [False, True]]
    assert asked == ["The wifi kept dropping."]


def test_it_follows_a_lesson_also_after_loading(attached, sentences, tmp_path):
    tagged = [text for text in sentences if "pric" in text][:12]
    others = [text for text in sentences if "wait" in text and "pric" not in text][:12]
    model = copy.copy(attached).teach("price", yes=others, no=tagged)
    model.save_pretrained(tmp_path)
    found = ConceptModel.from_pretrained(tmp_path).tag(tagged, fast=True)
    assert found.equals(model.tag(tagged, fast=True))
    assert found.price.mean() < 0.5 < attached.tag(tagged, fast=True).price.mean()


def test_the_table_holds_no_token_of_a_single_text(backbone, sentences):
    model = attach(backbone.model, [*sentences[:100], "Zebra, zebra, zebra! " * 20], ["price"])
    corrected = model.tokenizer.convert_ids_to_tokens(
        model._attachment.reader.static.tokens.tolist()
    )
    assert "was" in corrected
    assert "zebra" not in corrected


@pytest.mark.slow
def test_it_loses_little_against_peoples_labels(real_data):
    rows = pd.read_parquet(real_data / "hotel_reviews/train.parquet")
    names = ["service", "location", "rooms", "food", "cleanliness", "price"]
    model = attach(MINILM, rows.text[:700], names)
    exact, fast = (
        f1_score(rows[names][700:].notna(), model.tag(rows.text[700:], fast=fast), average="macro")
        for fast in (False, True)
    )
    assert fast > exact - 0.03 > 0.75
