"""Visitors' own concepts, their answers, and the model that they take away."""

import copy
import io
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conceptlayers import ConceptModel, InputError
from conceptlayers.app import markup
from conceptlayers.app.download import zipped
from conceptlayers.app.example import REVIEW
from conceptlayers.app.revisions import MAX_ADDED, Lesson, Models, Revisions
from conceptlayers.app.teaching import Questioner

NONE = Revisions()
LESSON = Lesson("price", ("The portions are tiny",), ("the prices are far too high",))


@given(st.text(min_size=1, max_size=60).filter(str.strip), st.text(), st.lists(st.text()))
def test_revisions_survive_the_browser_and_can_be_taken_back(name, examples, passages):
    added = NONE.with_concept(name, examples)
    taught = added.with_lesson(Lesson(added.added[0].concept, tuple(passages), ()))
    assert Revisions.from_json(taught.to_json()) == taught
    assert taught.with_concept(name, "other").lessons == taught.lessons
    assert len(taught.with_concept(name, "other").added) == 1
    assert taught.without(name) == NONE


def test_visitors_who_revise_at_once_each_get_their_own_model(attached, sentences):
    models = Models(attached)
    meanings = ["fresh pasta", "a loud band", "the tennis final", "sour wine"]
    texts = [*meanings, *sentences[:10]]
    before = attached.mentions(texts)

    def visit(meaning):
        revisions = NONE.with_concept("my topic", meaning).with_lesson(LESSON)
        return models.revised(revisions).mentions(texts)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(visit, meanings))
    for meaning, found in zip(meanings, together, strict=True):
        alone = copy.copy(attached).add({"my topic": [meaning]})
        alone.teach("price", [*LESSON.yes], [*LESSON.no])
        pd.testing.assert_frame_equal(found, alone.mentions(texts))
    assert not together[0].equals(together[1])
    assert "my topic" not in attached.concepts
    pd.testing.assert_frame_equal(attached.mentions(texts), before)


@pytest.mark.parametrize(
    ("name", "cause"),
    [(" ", "Type a name"), ("Price ", "“price” already.*tab “Teach”"), ("x" * 61, "60 characters")],
)
def test_a_concept_that_cant_be_added_is_refused_with_a_way_out(attached, name, cause):
    with pytest.raises(InputError, match=cause):
        Models(attached).revised(NONE.with_concept(name, ""))


def test_the_number_of_new_concepts_has_a_limit():
    revisions = NONE
    for number in range(MAX_ADDED):
        revisions = revisions.with_concept(f"topic {number}", "")
    with pytest.raises(InputError, match="Download your model"):
        revisions.with_concept("one more", "")


def test_the_page_says_that_a_discovered_concept_is_replaced(attached):
    models = Models(attached)
    discovered = next(name for name in attached.concepts if name not in attached.phrases())
    name = discovered.upper()
    assert discovered not in models.revised(NONE.with_concept(name, "")).concepts
    said = markup.filled("added", name=name, replaced=models.clashing_concept(name))
    assert f"replaces the discovered concept “{discovered}”" in said
    assert "replaces" not in markup.filled(
        "added", name="x", replaced=models.clashing_concept("parking")
    )


def test_the_questions_are_the_doubtful_passages_and_none_comes_twice(attached, sentences):
    texts = sentences[:30]
    questioner = Questioner(Models(attached), texts)
    own, others = questioner.questions(NONE, "price", REVIEW)
    assert sorted(own) == ["The pasta was lovely", "the prices are far too high"]
    assert others == attached.doubtful("price", texts).passage.tolist()
    taught = NONE.with_lesson(Lesson("price", tuple(others[:3]), (*own, *others[3:])))
    later_own, later = questioner.questions(taught, "price", REVIEW)
    assert (later_own, len(later), {*later} & {*others}) == ([], 5, set())


@pytest.mark.parametrize("text", ["", "很好吃", "food " * 20_001], ids=len)
def test_there_are_no_questions_without_a_text_to_read(attached, text):
    assert Questioner(Models(attached), []).questions(NONE, "price", text) == ([], [])


def test_the_progress_is_what_teaching_changed(attached, sentences):
    texts = sentences[:60]
    questioner = Questioner(Models(attached), texts)
    assert questioner.progress(NONE.with_lesson(LESSON), "service") is None
    progress = questioner.progress(NONE.with_lesson(LESSON), "price")
    models = [attached, copy.copy(attached).teach("price", [*LESSON.yes], [*LESSON.no])]
    assert [progress.before, progress.now] == [each.tag(texts).price.sum() for each in models]
    old, new = ({*each.mentions(texts).query("concept == 'price'").passage} for each in models)
    assert old != new
    assert ({*progress.gained}, {*progress.lost}) == (new - old, old - new)
    for passage, answer, *found in progress.judged:
        assert answer == (passage in LESSON.yes)
        assert found == [each.tag(passage).price.item() for each in models]


def test_the_download_is_the_visitors_model_and_leaves_no_file(attached, tmp_path, monkeypatch):
    model = Models(attached).revised(NONE.with_concept("parking", "valet").with_lesson(LESSON))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    chunks = zipped(model)
    assert [*scratch.iterdir()] == []  # So a download that is broken off leaves none either.
    zipfile.ZipFile(io.BytesIO(b"".join(chunks))).extractall(tmp_path)
    loaded = ConceptModel.from_pretrained(tmp_path / "model", device="cpu")
    texts = [REVIEW, *LESSON.yes, "Parking was a nightmare."]
    pd.testing.assert_frame_equal(loaded.mentions(texts), model.mentions(texts))
    assert loaded.phrases()["parking"] == ["valet"]
    assert not loaded.tag(texts).price.equals(attached.tag(texts).price)
