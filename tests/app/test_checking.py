"""A check by the visitor's answers, without a browser. The oracle is the library's `check`."""

from app_pages import plain

from conceptlayers.app import markup
from conceptlayers.app.checking import Checker
from conceptlayers.app.revisions import Lesson, Models, Revisions

NONE = Revisions()


def is_yes(text):
    return "price" in text


def answered(checker, rounds):
    answers = {}
    for _ in range(rounds):
        asked = checker.round(NONE, "price", answers).asked
        answers |= {name: "yes" if is_yes(text) else "no" for name, text in asked.items()}
    return answers


def test_two_rounds_give_the_librarys_check_of_twenty(attached, sentences):
    texts = sentences[:60]
    checker = Checker(Models(attached), texts)
    assert checker.round(NONE, "price", {}).check is None
    found = checker.round(NONE, "price", answered(checker, 2))
    expected = attached.check("price", texts, judge=lambda _, some: [*map(is_yes, some)], n=20)
    assert repr(found.check) == repr(expected)
    assert (len(found.asked), found.outdated) == (10, 0)
    assert not found.asked.keys() & found.answered.keys()
    shown = plain(markup.filled("figures", concept="price", round=found))
    assert all(expected.figure(name) in shown for name in ("share", "precision", "recall"))


def test_answers_count_only_for_their_concept_as_it_was(attached, sentences):
    checker = Checker(Models(attached), sentences[:15])
    answers = answered(checker, 2)
    assert checker.round(NONE, "price", answers).asked == {}
    other = checker.round(NONE, "service", answers)
    assert (other.check, other.outdated) == (None, 0)
    taught = NONE.with_lesson(Lesson("price", ("The portions are tiny",), ("Nice staff",)))
    later = checker.round(taught, "price", answers)
    assert (later.check, later.outdated, len(later.asked)) == (None, 15, 10)
    beside = NONE.with_lesson(Lesson("service", ("Nice staff",), ()))
    assert len(checker.round(beside, "price", answers).check.answers) == 15
