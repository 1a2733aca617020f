"""Functions and chat models as judges."""

import copy
from itertools import chain, repeat

import numpy as np
import pytest
from chat_server import chat_server
from samples import demo_rows
from sklearn.metrics import f1_score

from conceptlayers import ChatJudge, InputError
from conceptlayers.tagging.judges import Wording, ask


def test_a_function_teaches_what_the_name_does_not_say_within_its_budget(attached):
    rows = demo_rows("restaurant_aspects")
    seen, unseen = rows[::2], rows[1::2]
    asked = []

    def judge(concept, passages):
        asked.extend(passages)
        texts = [seen[seen.text.str.contains(each, regex=False)] for each in passages]
        return np.array([each.price.notna().any() for each in texts])

    def score(**options):
        tagger = copy.copy(attached).add("c1", seen.text, **options)
        return f1_score(unseen.price.notna(), tagger.tag(unseen.text).c1)

    assert score(judge=judge, questions=100) > 0.6 > 0.2 > score()
    assert len(asked) == len({*asked}) == 100


@pytest.mark.parametrize(
    "reply",
    [None, [], [True], "no", ["no", "no"], [None, True], [np.nan, 1], [2.5, 0], {0: 1, 1: 1}],
)
def test_a_wrong_reply_is_an_error_and_no_denial(reply):
    with pytest.raises(InputError, match="The judge"):
        ask(lambda *_: reply, Wording("price"), ["one", "two"])


@pytest.mark.parametrize(
    ("reply", "is_yes"),
    [
        ("Yes", True),
        (" no.", False),
        ("**Yes**, it does", True),
        ("<think>yes?</think>\nNo", False),
    ],
)
def test_a_chat_models_yes_or_no_is_read(reply, is_yes, tmp_path):
    with chat_server(lambda _: reply) as (address, _):
        assert ChatJudge(address, cache=tmp_path / "db")("price", ["Dear."]) == [is_yes]


@pytest.mark.parametrize("reply", ["", None, "No idea", "Maybe", "Nothing here", "yes/no"])
def test_any_other_reply_of_a_chat_model_is_an_error(reply, tmp_path):
    with chat_server(lambda _: reply) as (address, _), pytest.raises(InputError, match="neither"):
        ChatJudge(address, cache=tmp_path / "db")("price", ["Dear."])


def test_no_answer_is_lost_to_a_rate_limit_or_a_failure(attached, sentences, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    script = chain(["yes", 429, 429], repeat("no", 14), [401], repeat("no"))
    with chat_server(lambda _: next(script)) as (address, requests):
        judge = ChatJudge(address, cache=tmp_path / "db")
        with pytest.raises(InputError, match="answers so far are kept"):
            copy.copy(attached).add({"wine": "a drink"}, sentences, judge=judge, questions=30)
        copy.copy(attached).add({"wine": "a drink"}, sentences, judge=judge, questions=30)
    assert len(requests) == 30 + 3
    assert all("wine (a drink)" in question and "secret" not in key for question, key in requests)
    assert b"wine" not in (tmp_path / "db").read_bytes()


def test_a_chat_model_that_says_yes_to_unrelated_texts_teaches_nothing(tmp_path):
    texts = [f"Dish {number} was too dear." for number in range(20)]
    with (
        chat_server(lambda question: "no" if "owl" in question else "yes") as (address, _),
        pytest.raises(InputError, match=r"can't judge 'price'.* 20 of 20 texts, and in 7 of 8"),
    ):
        ChatJudge(address, cache=tmp_path / "biased")("price", texts)
    with chat_server(lambda question: "yes" if "dear" in question else "no") as (address, _):
        assert ChatJudge(address, cache=tmp_path / "right")("price", texts) == [True] * 20
