"""Correcting a concept. The oracles are the demo's model-written labels, and Banking77's."""

import copy

import pandas as pd
import pytest
from app_pages import tiny
from samples import MINILM, demo_rows
from sklearn.metrics import f1_score

from conceptlayers import ConceptModel, InputError, attach
from conceptlayers.tagging import storing
from conceptlayers.tagging.arrays import unit

YES = ["It cost an arm and a leg", "Nice view. The bill made me wince."]
NO = ["The price of fame is a long queue", "A prize-winning chef"]


def test_a_lesson_is_followed_and_changes_no_other_concept(attached, sentences):
    texts = [*YES, *NO, *sentences[:40]]
    before = attached.mentions(texts)
    assert attached.tag([*YES, *NO]).price.tolist() != [True, True, False, False]
    model = copy.copy(attached)
    assert model.teach("Price", yes=YES, no=NO) is model
    assert model.tag([*YES, *NO]).price.tolist() == [True, True, False, False]
    after = model.mentions(texts)
    assert "Nice view" not in after[after.concept == "price"].passage.tolist()
    others = (each[each.concept != "price"].reset_index(drop=True) for each in (before, after))
    pd.testing.assert_frame_equal(*others)
    assert attached.mentions(texts).equals(before)


def test_teaching_goes_on_after_loading_as_if_it_had_not_stopped(attached, sentences, tmp_path):
    first = copy.copy(attached).teach("price", yes=YES)
    first.save_pretrained(tmp_path)
    saved = b"".join(file.read_bytes() for file in tmp_path.glob("*.*"))
    assert not any(word.encode() in saved for word in ("wince", "an arm"))
    loaded = ConceptModel.from_pretrained(tmp_path).teach("price", no=NO)
    texts = [*YES, *NO, *sentences[:30]]
    pd.testing.assert_frame_equal(
        loaded.mentions(texts), first.teach("price", no=NO).mentions(texts)
    )
    assert loaded.tag([*YES, *NO]).price.tolist() == [True, True, False, False]


@pytest.mark.parametrize("kept", ["2-classifier", "2-decoder", "2-encoder", "3-decoder"])
def test_a_model_of_any_release_can_be_taught(kept):
    """The decoder of format 2 has no topics to anchor a lesson on."""
    model = tiny(kept)
    name = model.tag("We had lunch").columns[0]
    model.teach(name, yes="We had lunch").teach(name, no="It rained all day")
    assert model.tag(["We had lunch", "It rained all day"])[name].tolist() == [True, False]


@pytest.mark.parametrize(("is_honest", "gains"), [(True, True), (False, False)])
def test_right_answers_to_doubtful_passages_help_and_wrong_ones_do_not(attached, is_honest, gains):
    rows = demo_rows("restaurant_aspects")
    asked, unseen = rows[::2], rows[1::2]
    model = copy.copy(attached)

    def score():
        return f1_score(unseen.service.notna(), model.tag(unseen.text).service)

    before = score()
    for _ in range(4):
        doubts = model.doubtful("service", asked.text)
        judged = asked.iloc[doubts.row.unique()]
        is_yes = judged.service.notna() == is_honest
        model.teach("service", yes=judged.text[is_yes], no=judged.text[~is_yes])
        asked = asked.drop(judged.index)
    assert (score() > before) == gains


def test_the_next_round_asks_about_other_passages(attached):
    model, rows = copy.copy(attached), demo_rows("restaurant_aspects")
    seen = set()
    for _ in range(3):
        doubts = model.doubtful("service", rows.text)
        assert len({*doubts.passage} - seen) == 5
        seen |= {*doubts.passage}
        is_yes = rows.service.notna().to_numpy()[doubts.row]
        model.teach("service", yes=doubts.passage[is_yes], no=doubts.passage[~is_yes])


@pytest.mark.parametrize("whole_texts", [False, True])
def test_right_answers_do_no_harm_if_all_are_yes_or_whole_documents(attached, whole_texts):
    rows = demo_rows("restaurant_aspects")
    given, unseen = rows[::2], rows[1::2]
    yes, others = given.text[given.price.notna()].tolist(), given.text[given.price.isna()].tolist()
    no = []
    if whole_texts:
        yes = [" ".join([*others[at : at + 4], text]) for at, text in enumerate(yes)]
        no = [" ".join(others[-at - 6 : -at - 1]) for at in range(len(yes))]
    taught = copy.copy(attached).teach("price", yes, no)
    before, after = (
        f1_score(unseen.price.notna(), each.tag(unseen.text).price) for each in (attached, taught)
    )
    assert after > before - 0.02
    assert not taught.tag("Great food").price.item()


def test_it_says_what_changed(attached, caplog):
    texts = [*YES, *NO]
    wrong = (attached.tag(texts).price != [True, True, False, False]).sum()
    copy.copy(attached).teach("price", YES, NO)
    assert f"wrong on {wrong} of these 4 answers, and is now wrong on 0" in caplog.text


def test_doubtful_passages_can_be_judged_and_some_are_sure(attached, sentences):
    asked = attached.doubtful("price", ["99", "25 ozs", "$5", *sentences], 20)
    assert asked.passage.str.split().str.len().min() >= 3
    assert 2 <= (asked.probability > 0.7).sum() < 10


@pytest.mark.parametrize("text", [*YES[:1], *NO, "The price was too high"])
def test_a_lesson_of_one_sentence_does_not_save_its_embedding(attached, text):
    reader = copy.copy(attached).teach("price", no=text)._reader
    (embedding,) = reader.embed([text])
    size = len(embedding)
    _, tensors = storing.stored(reader)
    saved = [each[..., :size] for name, each in tensors.items() if name.startswith("concepts.")]
    lessons = [each for each in saved if each.shape == (size,)]
    assert len(lessons) == 1
    assert abs(unit(lessons[0]) @ embedding) < 0.85


@pytest.mark.full
def test_counter_examples_tell_two_intents_apart(real_data):
    rows = pd.read_parquet(real_data / "banking77/train.parquet").sample(3000, random_state=0)
    kind = rows.intent.str.lower().map({"request_refund": "yes", "refund_not_showing_up": "no"})
    model = attach(MINILM, rows.text, ["asks for a refund"])
    others = rows.text[kind.isna()][:500]
    draws = []
    for seed in range(5):  # Ten examples are few, and one draw of them says little.
        lesson = rows.text.groupby(kind).sample(10, random_state=seed)
        taught = copy.copy(model).teach(
            "asks for a refund", yes=lesson[kind == "yes"], no=lesson[kind == "no"]
        )
        unseen = pd.concat([rows.text[kind.notna()].drop(lesson.index), others])
        draws.append(taught.tag(unseen).iloc[:, 0].groupby(kind.fillna("other")).mean())
    matched = pd.DataFrame(draws).mean()
    assert matched["yes"] > 0.75
    assert matched["no"] < 0.3
    assert matched["other"] < 0.02


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.teach("prize", yes=YES), "Nearest: 'price'"),
        (lambda m: m.doubtful("prize", YES), "Nearest: 'price'"),
        (lambda m: m.doubtful("price", YES, n=0), "at least 1"),
        (lambda m: m.teach("price"), "nothing to teach"),
        (lambda m: m.teach("price", yes=YES, no=[YES[0].upper() + " "]), "both a yes and a no"),
        (lambda m: m.teach("price", yes=[*YES, "..."]), "has no words"),
        (lambda m: m.teach("price", no=["Das ist nicht zu teuer und sehr gut"]), "can't read"),
        (lambda m: m.teach("price", yes=[None]), "no string"),
    ],
)
def test_a_bad_lesson_names_its_cause_and_changes_nothing(attached, call, message):
    model = copy.copy(attached)
    with pytest.raises(InputError, match=message):
        call(model)
    assert model._attachment is attached._attachment
