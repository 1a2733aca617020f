"""What the page shows, without a browser. The oracle is the model's own public interface."""

import copy
import html
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from samples import ROOT
from tiny import untrained

from conceptlayers import ConceptModel, InputError, attach, conceptualize
from conceptlayers.app.example import REVIEW, opening
from conceptlayers.app.explorer import Explorer
from conceptlayers.app.view import Changes, View

UNEDITED = Changes()


def tiny(name):
    return ConceptModel.from_pretrained(ROOT / "tests/formats" / name / "model", device="cpu")


def cells(markup):
    """The text of each cell of a table, row by row, without its header."""
    rows = re.findall(r"<tr>(.*?)</tr>", markup, re.DOTALL)[1:]
    return [list(map(plain, re.findall(r"<td.*?</td>", row, re.DOTALL))) for row in rows]


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<.*?>", "", markup)).split())


@pytest.fixture(scope="module")
def attach_untrained(backbone, sentences):
    """Attach two concepts to a small model with random weights."""

    def attached(family, head, texts=sentences[::4], **sizes):
        model = untrained(family, head, **sizes)
        return attach(model, texts, ["price", "food"], tokenizer=backbone.tokenizer, device="cpu")

    return attached


@pytest.mark.parametrize("name", ["attached", "fitted"])
def test_a_slider_is_enabled_just_if_it_changes_the_answer(name, request):
    model = request.getfixturevalue(name)
    explorer = Explorer(model, ["a text"])
    view = View(REVIEW)
    before = model.encode(REVIEW)
    changing = [
        concept
        for concept in model.concepts
        if not np.allclose(model.encode(REVIEW, attenuate={concept: 0}), before, atol=1e-6)
    ]
    assert 0 < len(changing) < len(model.concepts)
    assert [concept for concept in model.concepts if explorer.reach(view, concept)] == changing
    idle = next(concept for concept in model.concepts if concept not in changing)
    assert "does nothing" in explorer.effect(view, Changes({idle: 0}))
    assert explorer.concepts(view)[0] == "price"


def test_the_papers_edit_and_a_contrast_act_on_the_whole_text(attached):
    contrasted = copy.copy(attached).add({"food type": {"pasta": "rice"}})
    for model, name in [(tiny("1-paper"), "food"), (contrasted, "food type")]:
        explorer = Explorer(model, ["a text"])
        view = View("The food was great.")
        assert "acts on the whole text" in explorer.effect(view, Changes({name: 0}))
        assert "<s>" not in explorer.explanation(view, Changes({name: 0}))


def test_a_classifiers_figures_are_the_models_own(attached_classifier):
    model = attached_classifier
    explorer = Explorer(model, None)
    view = View(REVIEW)
    effects = model.contributions(REVIEW, logits=True).loc["price"]
    push = f"NEGATIVE {effects['NEGATIVE'] - effects['POSITIVE']:+.1f}"
    score = f"{model.concept_scores(REVIEW)['price'].item():.2f}"
    word = f"prices ({model.word_scores(REVIEW)['price'].max():.2f})"
    assert cells(explorer.explanation(view, UNEDITED))[0] == ["price", score, word, push]
    before = model.predict(REVIEW).iloc[0]
    now = model.predict(REVIEW, attenuate={"price": 0.3}, steer={"food": 1}).iloc[0]
    rows = [[label, f"{before[label]:.3f}", f"{now[label]:.3f}"] for label in before.index]
    assert cells(explorer.effect(view, Changes({"price": 0.3}, {"food": 1}))) == rows
    assert explorer.with_sliders(View("Good food.")).sliders == ("food",)
    assert "No word is left" in explorer.effect(View("Absurd prices."), Changes({"price": 0}))


@pytest.mark.parametrize(
    "text", ["", " ...", "Отличная еда", "很好吃", "😀😀", "food " * 20_001], ids=len
)
def test_a_text_that_means_nothing_to_the_model_gets_a_message(attached_classifier, text):
    explorer = Explorer(attached_classifier, None)
    view = explorer.with_sliders(View(text))
    ((explanation, effect),) = explorer.panels(view, UNEDITED)
    assert "problem" in explanation
    assert (effect, view.sliders) == ("", ())


def test_a_long_text_is_shown_as_far_as_it_was_read(attached):
    shown = Explorer(attached, ["a text"]).explanation(View("good food " * 1000), UNEDITED)
    (text,) = re.findall(r'<p class="text".*?</p>', shown)
    assert plain(text) == "good food " * ((attached.max_seq_length - 2) // 2) + "[…]"


def test_visitors_who_add_concepts_at_once_each_get_their_own(attached, sentences):
    explorer = Explorer(attached, sentences[:20])
    names = list(attached.concepts)
    meanings = ["pasta", "prices", "tennis", "wine"]

    def visit(explorer, meaning):
        view = explorer.with_concept(View(REVIEW), "mine", meaning)
        assert View.from_json(view.to_json()) == view
        return explorer.effect(view, Changes(steer={"mine": 2}))

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(visit, [explorer] * 4, meanings))
    assert together == [visit(Explorer(attached, sentences[:20]), each) for each in meanings]
    assert len(set(together)) == 4
    assert attached.concepts == names
    for name, message in [(" ", "Type a name"), ("price", "already"), ("x" * 61, "60 characters")]:
        with pytest.raises(InputError, match=message):
            explorer.with_concept(View(REVIEW), name, "")


def test_the_audit_lists_each_concepts_texts(attached_classifier, sentences):
    texts = sentences[:40]
    shown = Explorer(attached_classifier, texts).audit(())
    (price,) = [part for part in shown.split("<details>") if "<b>price</b>" in part]
    listed = [plain(item) for item in re.findall(r"<li .*?>\n(.*)", price)]
    explained = [t for t in texts if "price" in [c.name for c in attached_classifier.explain(t)]]
    scores = attached_classifier.concept_scores(explained)["price"]
    assert len(listed) > 3
    assert listed == [explained[row] for row in scores.sort_values(ascending=False).index]
    with pytest.raises(InputError, match="--texts"):
        Explorer(attached_classifier, None).audit(())


def test_a_model_that_cant_attenuate_steers_and_says_why(attach_untrained, sentences):
    explorer = Explorer(attach_untrained("deberta-v2", "ForSequenceClassification"), sentences[:9])
    view, edited = opening(explorer)
    assert (view.sliders, edited) == (("price", "food"), "price")
    assert "takes no weights" in explorer.can.about_sliders
    assert "takes no weights" in explorer.audit(())
    ((_, effect),) = explorer.panels(view, Changes(steer={"price": 2}))
    assert all(before != now for _, before, now in cells(effect))


def test_a_masked_lm_gives_its_own_probabilities_and_can_be_steered(attach_untrained):
    model = attach_untrained("bert", "ForMaskedLM")
    effect = Explorer(model, None).effect(View("Good [mask]."), Changes(steer={"price": 2}))
    inputs = model.tokenizer("Good [MASK].", return_tensors="pt")
    with torch.no_grad():
        expected = untrained("bert", "ForMaskedLM")(**inputs).logits[0, 2].softmax(0)
    rows = cells(effect)
    tokens = model.tokenizer.convert_tokens_to_ids([word for word, _, _ in rows])
    assert [before for _, before, _ in rows] == [f"{p:.3f}" for p in expected[tokens]]
    assert any(before != now for _, before, now in rows)


def test_a_tagger_shows_words_with_their_tags(attach_untrained):
    model = attach_untrained("bert", "ForTokenClassification")
    tags = model.predict("Good food", steer={"price": 2}).droplevel(["text", "start", "end"])
    rows = cells(Explorer(model, None).effect(View("Good food"), Changes(steer={"price": 2})))
    assert [name.split(": ")[0] for name, _, _ in rows] == ["Good", "food"]
    assert all(now == f"{tags.loc[*name.split(': ')]:.3f}" for name, _, now in rows)


def test_a_cross_encoder_reads_a_pair(attach_untrained, sentences):
    pairs = list(zip(sentences[::4], sentences[1::4], strict=True))
    model = attach_untrained("bert", "ForSequenceClassification", pairs, num_labels=1)
    explorer = Explorer(model, None)
    view, _ = opening(explorer)
    ((_, effect),) = explorer.panels(View.from_json(view.to_json()), UNEDITED)
    assert cells(effect)[0][1] == f"{model.predict([view.text]).iloc[0, 0]:.3f}"
    shown = explorer.explanation(View(("price " * 600, "food " * 600)), UNEDITED)
    assert re.search(r"price \[…\]\sfood .* food \[…\]", plain(shown))


def test_a_decoder_with_a_bottleneck_writes_and_says_that_it_cant_be_steered(sentences):
    folder = ROOT / "tests/formats/2-decoder/model/original"
    model = conceptualize(folder, sentences[::4], ["price", "food"], weld_tokens=300, device="cpu")
    explorer = Explorer(model, None)
    view, edited = opening(explorer)
    assert (view.sliders, edited) == ((), None)
    assert "can't be edited" in explorer.can.about_sliders
    *_, (_, effect) = explorer.panels(view, UNEDITED)
    assert 'aria-busy="false"' in effect
    *_, (message, effect) = explorer.panels(View("food " * 100), UNEDITED)
    assert "has room for" in message
