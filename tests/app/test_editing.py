"""What the first tab shows, without a browser. The oracle is the model's own public interface."""

import copy
import re

import numpy as np
import pytest
import torch
from app_pages import FORMATS, cells, plain, tiny
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import untrained

from conceptlayers import Tagger, attach, conceptualize
from conceptlayers.app.example import REVIEW, opening
from conceptlayers.app.explorer import Explorer
from conceptlayers.app.marking import pieces
from conceptlayers.app.view import View
from conceptlayers.app.writing import NEW_TOKENS, OPTIONS

NO_PRICE = {"attenuate price": 0}


def shown(explorer, *view, **more):
    """The panels, once they are complete."""
    *_, panels = explorer.panels(View(*view, **more))
    return panels


def steered(explorer, text, **more):
    return shown(explorer, text, {"steer price": 2}, ("price",), **more)


@pytest.fixture(scope="module")
def encoder(attached):
    return Explorer(attached, ["a text"])


@pytest.fixture(scope="module")
def attach_untrained(backbone, sentences):
    """Attach two concepts to a small model with random weights."""

    def attached(family, head, texts=sentences[::4], **sizes):
        model = untrained(family, head, **sizes)
        return attach(model, texts, ["price", "food"], tokenizer=backbone.tokenizer, device="cpu")

    return attached


@settings(max_examples=6)
@given(data=st.data())
def test_what_is_shown_is_the_mentions_and_each_can_be_removed(encoder, sentences, data):
    parts = data.draw(st.lists(st.sampled_from(sentences), min_size=1, max_size=8))
    text = data.draw(st.sampled_from([" ", "\n", " <br /> "])).join(parts)
    model = encoder.model
    mentions = model.mentions(text)
    analysis = encoder.analysis(View(text))
    marked, start = set(), 0
    for piece in pieces(analysis, []):
        for place in piece.findings:
            name = analysis.findings[place].name
            marked |= {(name, at) for at in range(start, start + len(piece.text))}
        start += len(piece.text)
    expected = {(m.concept, at) for m in mentions.itertuples() for at in range(m.start, m.end)}
    assert marked == expected
    sliders = encoder.sliders(View(text))
    assert sorted(slider.concept for slider in sliders) == sorted({*mentions.concept})
    for slider in sliders[:2]:
        panels = shown(encoder, text, {slider.key: 0})
        struck = plain(" ".join(re.findall("<s>.*?</s>", panels.explanation)))
        assert struck == " ".join(
            " ".join(mentions.passage[mentions.concept == slider.concept]).split()
        )
        edited = model.encode(text, attenuate={slider.concept: 0})
        is_empty = np.allclose(edited, model.encode(""), atol=1e-5)
        assert ("Nothing is left" in panels.effect) == is_empty
        if is_empty:
            continue
        assert (
            cells(panels.effect)[0][2]
            == f"{model.similarity(edited, model.encode('a text')).item():.3f}"
        )


def test_a_mention_at_the_end_of_a_long_text_is_shown(encoder):
    text = "We walked along the river. " * 80 + "The prices are far too high."
    panels = shown(encoder, text, NO_PRICE)
    assert plain(re.search(r'<p class="text".*?</p>', panels.explanation)[0]) == text
    assert re.findall("<s>(.*?)</s>", panels.explanation) == ["The prices are far too high"]
    assert "answer rests on its start" in panels.explanation
    assert "its start" not in shown(encoder, REVIEW).explanation


def test_a_tagger_explains_as_its_model_does_and_has_no_edits(encoder, tmp_path):
    encoder.model.tagger.save_pretrained(tmp_path / "out")
    explorer = Explorer(Tagger.from_pretrained(tmp_path / "out"), None)
    assert opening(explorer) == View(REVIEW)
    assert shown(explorer, REVIEW, NO_PRICE) == (shown(encoder, REVIEW).explanation, "", "")
    assert "has no words" in shown(explorer, " ...").explanation
    assert "in this language" in shown(explorer, "Отличная еда").explanation


def test_a_bottlenecks_slider_is_enabled_just_if_it_changes_the_answer(fitted):
    explorer = Explorer(fitted, ["a text"])
    before = fitted.encode(REVIEW)
    changing = {
        concept
        for concept in fitted.concepts
        if not np.allclose(fitted.encode(REVIEW, attenuate={concept: 0}), before, atol=1e-6)
    }
    assert 0 < len(changing) < len(fitted.concepts)
    sliders = explorer.sliders(View(REVIEW, picked=tuple(fitted.concepts)))
    assert {slider.concept for slider in sliders if slider.spans} == changing
    idle = min({*fitted.concepts} - changing)
    panels = shown(explorer, REVIEW, {f"attenuate {idle}": 0}, (idle,))
    assert "This can't act" in panels.sliders
    assert "Nothing is edited" in panels.effect
    assert "prices" in re.search("<s>.*</s>", shown(explorer, REVIEW, NO_PRICE).explanation)[0]


def test_no_concept_is_listed_with_a_negative_score(fitted):
    explorer = Explorer(fitted, ["a text"])
    aside = (
        "We walked along the river and talked of our parents. The sun was warm, the park quiet. "
    )
    texts = [aside * count + end for count in (1, 4, 8) for end in ("Tennis.", "Cheap.")]
    assert min(each.score for text in texts for each in fitted.explain(text)) < 0
    for text in texts:
        rows = [row[0].rsplit(" ", 1) for row in cells(shown(explorer, text).explanation)]
        assert {name for name, _ in rows} == {each.name for each in fitted.explain(text)}
        assert all(float(score) > 0 for _, score in rows)


def test_the_papers_edit_and_a_contrast_act_on_the_whole_text(attached):
    contrasted = copy.copy(attached).add({"food type": {"pasta": "rice"}})
    for model, name in [(tiny("1-paper"), "food"), (contrasted, "food type")]:
        explorer = Explorer(model, ["a text"])
        panels = shown(explorer, "The food was great.", {f"attenuate {name}": 0}, (name,))
        assert "acts on the whole text" in panels.effect
        assert "<s>" not in panels.explanation


def test_a_classifiers_figures_are_the_models_own(attached_classifier):
    model = attached_classifier
    explorer = Explorer(model, None)
    lost = model.predict(REVIEW, logits=True) - model.predict("The pasta was lovely.", logits=True)
    push = f"NEGATIVE {(lost['NEGATIVE'] - lost['POSITIVE']).item():+.1f}"
    (mention,) = model.mentions(REVIEW).query("concept == 'price'").itertuples()
    row = [f"price {mention.probability:.0%}", "the prices are far too high", push]
    assert row in cells(shown(explorer, REVIEW).explanation)
    before = model.predict(REVIEW).iloc[0]
    now = model.predict(REVIEW, attenuate={"price": 0.3}, steer={"food": 1}).iloc[0]
    rows = [[label, f"{before[label]:.3f}", f"{now[label]:.3f}"] for label in before.index]
    values = {"attenuate price": 0.3, "steer food": 1, "steer service": 2}  # The last isn't shown.
    assert cells(shown(explorer, REVIEW, values, ("food",)).effect) == rows
    emptied = shown(explorer, "The prices are great!", NO_PRICE)
    assert "Nothing is left" in emptied.effect
    assert "POSITIVE" not in emptied.effect + emptied.explanation
    assert "NEGATIVE" not in emptied.effect + emptied.explanation
    assert "Nothing is left" not in shown(explorer, REVIEW, NO_PRICE).effect


@pytest.mark.parametrize(
    "text", ["", " ...", "Отличная еда", "很好吃", "😀😀", "food " * 20_001], ids=len
)
def test_a_text_that_means_nothing_to_the_model_gets_a_message(encoder, text):
    explanation, *others = shown(encoder, text)
    assert "problem" in explanation
    assert others == ["", ""]


def test_deberta_leaves_a_passage_out_and_steers(attach_untrained):
    kind = {"problem_type": "multi_label_classification"}
    model = attach_untrained("deberta-v2", "ForSequenceClassification", **kind)
    explorer = Explorer(model, None)
    assert [*opening(explorer).presets.values()] == [0]
    panels = shown(explorer, REVIEW, NO_PRICE)
    assert re.findall(r'<input type="(\w+)" name="attenuate price"', panels.sliders) == ["checkbox"]
    expected = model.predict("The pasta was lovely.").iloc[0]
    assert [now for _, _, now in cells(panels.effect)] == [f"{each:.3f}" for each in expected]
    assert all(before != now for _, before, now in cells(steered(explorer, REVIEW).effect))


def test_a_masked_lm_gives_its_own_probabilities_and_can_be_edited(attach_untrained):
    model = attach_untrained("bert", "ForMaskedLM")
    explorer = Explorer(model, None)
    with torch.no_grad():
        logits = untrained("bert", "ForMaskedLM")(
            **model.tokenizer("Good [MASK].", return_tensors="pt")
        ).logits

    def expected(rows):
        tokens = model.tokenizer.convert_tokens_to_ids([word for word, _, _ in rows])
        return [f"{p:.3f}" for p in logits[0, 2].softmax(0)[tokens]]

    rows = cells(steered(explorer, "Good [mask].").effect)
    assert [before for _, before, _ in rows] == expected(rows) != [now for _, _, now in rows]
    rows = cells(shown(explorer, "The prices are far too high. Good <mask>.", NO_PRICE).effect)
    assert [now for _, _, now in rows] == expected(rows) != [before for _, before, _ in rows]
    panels = shown(explorer, REVIEW)
    assert "Write [MASK]" in panels.effect
    assert "prices" in panels.explanation


def test_a_token_classifier_shows_words_with_their_tags(attach_untrained):
    model = attach_untrained("bert", "ForTokenClassification")
    tags = model.predict("Good food", steer={"price": 2}).droplevel(["text", "start", "end"])
    rows = cells(steered(Explorer(model, None), "Good food").effect)
    assert [name.split(": ")[0] for name, _, _ in rows] == ["Good", "food"]
    assert all(now == f"{tags.loc[*name.split(': ')]:.3f}" for name, _, now in rows)
    rows = cells(shown(Explorer(model, None), "Absurd prices. Good food", NO_PRICE).effect)
    gone = {name.split(": ")[0] for name, _, now in rows if now == "0.000"}
    assert gone == {"Absurd", "prices", "."}
    assert "Nothing is left" in shown(Explorer(model, None), "Absurd prices.", NO_PRICE).effect


def test_a_cross_encoder_reads_a_pair(attach_untrained, sentences):
    pairs = list(zip(sentences[::4], sentences[1::4], strict=True))
    model = attach_untrained("bert", "ForSequenceClassification", pairs, num_labels=1)
    explorer = Explorer(model, None)
    pair = opening(explorer).text
    panels = shown(explorer, pair, NO_PRICE)
    figures = [model.predict([pair], attenuate=edit).iloc[0, 0] for edit in ({}, {"price": 0})]
    assert cells(panels.effect)[0][1:] == [f"{figure:.3f}" for figure in figures]
    assert "<s>the prices are far too high</s>" in panels.explanation


def test_a_decoder_leaves_a_passage_out_of_its_prompt():
    model = tiny("2-decoder")
    text = "The prices are far too high. We went home"
    panels = shown(Explorer(model, None), text, NO_PRICE)
    assert "Leave out price" in panels.sliders
    written = model.generate([text, "We went home"], max_new_tokens=NEW_TOKENS, **OPTIONS)
    assert written[0] != written[1]
    found = re.findall(r'<p class="written".*?</p>', panels.effect)
    assert list(map(plain, found)) == [" ".join(each.split()) for each in written]


@pytest.mark.parametrize("length", [100, 5000])
def test_a_chat_opens_with_a_question_and_a_reply_is_whole_or_marked(length, monkeypatch):
    model = tiny("2-decoder")
    model.tokenizer.chat_template = "{{ messages[0].content }}"
    model.tokenizer.model_max_length = 300
    monkeypatch.setattr(type(model._backbone.task), "max_length", 300)
    explorer = Explorer(model, None)
    question = opening(explorer).text
    assert question.endswith("?")
    food, end = model.tokenizer.convert_tokens_to_ids(["food", "[SEP]"])
    start = len(model.tokenizer.tokenize(question))

    def next_token(_, written):
        return [food if len(written) < start + length else end]

    monkeypatch.setitem(OPTIONS, "prefix_allowed_tokens_fn", next_token)
    effect = shown(explorer, question, chat=True).effect
    assert (effect.count("food"), "cut off" in effect) == (min(length, 150), length > 150)


@pytest.mark.parametrize(("words", "cause"), [(17_600, "88,000 characters"), (900, "has room")])
def test_a_decoder_refuses_a_long_prompt_before_it_reads_it(words, cause, monkeypatch):
    model = tiny("2-decoder")
    for method in ("explain", "generate"):
        monkeypatch.setattr(model, method, lambda *_, **__: pytest.fail("It was read."))
    assert cause in shown(Explorer(model, None), "food " * words).explanation


def test_a_decoder_with_a_bottleneck_writes_and_says_that_it_cant_be_steered(sentences):
    folder = FORMATS / "2-decoder/model/original"
    model = conceptualize(folder, sentences[::4], ["price", "food"], weld_tokens=300, device="cpu")
    explorer = Explorer(model, None)
    view = opening(explorer)
    assert (view.presets, view.picked, explorer.sliders(view)) == ({}, (), [])
    panels = shown(explorer, view.text)
    assert "can't be edited" in panels.sliders
    assert 'aria-busy="false"' in panels.effect
    assert "has room for" in shown(explorer, "food " * 100).explanation
