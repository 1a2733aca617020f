"""`check` with a function as the judge, and with a person's sheet."""

import copy
import json

import pandas as pd
import pytest
from samples import demo_rows

from conceptlayers import InputError, Tagger
from conceptlayers.cli import main
from conceptlayers.tagging.nli import DEFAULT_JUDGE

GERMAN = "Das Essen war sehr gut, und der Preis ist nicht zu hoch."
ROWS = demo_rows("restaurant_aspects")[:200]
TRUTH = dict(zip(ROWS.text, ROWS.price.notna(), strict=True))
TEXTS = [*ROWS.text, "", "n/a", GERMAN]


def labels(concept, texts):
    return [TRUTH[text] for text in texts]


@pytest.fixture(scope="module")
def tagger(attached):
    tagger = attached.tagger
    return copy.copy(tagger).drop(set(tagger.concepts) - {"price", "service"})


@pytest.fixture(scope="module")
def folder(tagger, tmp_path_factory):
    """It has the tagger `out`, the texts, and a sheet of 60 of them with no answers."""
    folder = tmp_path_factory.mktemp("check")
    tagger.save_pretrained(folder / "out")
    pd.DataFrame({"text": TEXTS, "n": 1}).to_csv(folder / "in.csv", index=False)
    assert check(folder, "--out", folder / "blank.csv", "-n", 60) == 0
    return folder


def check(folder, *options, concept="price", file="in.csv"):
    return main([*map(str, ["check", folder / "out", concept, folder / file, *options])])


@pytest.fixture
def sheet(folder):
    sheet = pd.read_csv(folder / "blank.csv", keep_default_na=False)
    return sheet.assign(answer=sheet.text.map(TRUTH).map({True: "Yes", False: "no"}))


def test_the_judge_gets_at_most_n_whole_texts_and_the_interval_holds(tagger):
    asked = []
    result = tagger.check("Price", TEXTS, judge=lambda c, t: asked.extend(t) or labels(c, t), n=40)
    assert len(asked) == 40 and set(asked) <= set(ROWS.text)
    assert result.share_low <= ROWS.price.notna().mean() <= result.share_high
    assert result.tagged_share == tagger.themes(TEXTS, sentiment=False).table.share.price


def test_a_wrong_concept_is_measured_as_wrong_and_its_mistakes_are_listed(tagger):
    result = tagger.check("service", TEXTS, judge=labels, n=1000)
    tags, truth = tagger.tag(ROWS.text).service, ROWS.price.notna()
    assert result.share == pytest.approx(truth.mean())
    assert result.precision == pytest.approx(truth[tags].mean()) and result.precision_high < 0.5
    assert sorted(result.missed) == sorted(ROWS.text[truth & ~tags])
    assert sorted(result.wrongly_tagged) == sorted(ROWS.text[tags & ~truth])
    table = tagger.themes(TEXTS, sentiment=False, checks=[result]).table
    assert table.flagged.to_dict() == {"service": True, "price": False}


@pytest.mark.parametrize("judge", [True, False, None, DEFAULT_JUDGE])
def test_the_model_that_taught_a_concept_cant_check_it(tagger, judge):
    with pytest.raises(InputError, match="didn't teach the concept"):
        tagger.check("price", TEXTS, judge=judge)


def test_only_a_checked_share_has_an_interval_on_the_page(tagger):
    result = tagger.check("price", TEXTS, judge=labels, n=50)
    plain, checked = (tagger.themes(TEXTS, sentiment=False, checks=c) for c in ([], [result]))
    assert "95%" not in plain.to_html() and 'class="interval"' not in plain.to_html()
    assert checked.to_html().count('class="interval"') == 1
    assert f"{result.share_high:.0%}, by 50 answers" in checked.to_html()
    with pytest.raises(InputError, match="is for other texts"):
        tagger.themes(TEXTS[1:], checks=[result])


def test_a_sorted_sheet_with_gaps_gives_the_functions_result(tagger, folder, sheet, capsys):
    assert sheet.columns.tolist() == ["concept", "text", "answer", "id"]
    sheet.loc[45:, "answer"] = ""
    sheet.sort_values("text").to_csv(folder / "sorted.csv", sep=";", index=False)
    capsys.readouterr()
    assert check(folder, "--answers", folder / "sorted.csv", "--json") == 0
    found, expected = (
        json.loads(capsys.readouterr().out),
        tagger.check("price", TEXTS, judge=labels, n=45),
    )
    assert (found["answers"], found["share_low"]) == (45, expected.share_low)


def test_a_longer_sheet_keeps_the_answers_and_the_page_takes_them(folder, sheet):
    sheet.to_csv(folder / "first.csv", index=False)
    assert (
        check(folder, "--answers", folder / "first.csv", "--out", folder / "more.csv", "-n", 9) == 0
    )
    more = pd.read_csv(folder / "more.csv")
    assert (more.id.nunique(), more.answer.count()) == (69, 60)
    assert check(folder, "--out", folder / "more.csv") == 1, "it would lose the answers"
    options = ["--model", folder / "out", "--answers", folder / "more.csv", "--no-sentiment"]
    assert (
        main([*map(str, ["themes", folder / "in.csv", *options, "--out", folder / "t.csv"])]) == 0
    )
    assert pd.read_csv(folder / "t.csv", index_col=0).answers.price == 60


def test_a_sheet_for_something_else_is_refused_with_the_reason(folder, sheet, tmp_path, capsys):
    answers = tmp_path / "sheet.csv"
    sheet.to_csv(answers, index=False)
    pd.DataFrame({"text": TEXTS[::-1], "n": 1}).to_csv(folder / "other.csv", index=False)
    assert check(folder, "--answers", answers, concept="service") == 1
    assert "about 'price', and not 'service'" in capsys.readouterr().err
    assert check(folder, "--answers", answers, file="other.csv") == 1
    assert "is for other texts" in capsys.readouterr().err

    assert (
        main([*map(str, ["teach", folder / "out", "price", answers, "--out", tmp_path / "out"])])
        == 0
    )
    assert check(tmp_path, "--answers", answers, file=folder / "in.csv") == 1
    assert "can't also measure it" in capsys.readouterr().err
    drawn = [
        Tagger.from_pretrained(each / "out").sampling("price", TEXTS).drawn(60)
        for each in (folder, tmp_path)
    ]
    assert set(drawn[0]) != set(drawn[1])
