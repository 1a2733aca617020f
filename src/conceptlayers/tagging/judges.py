"""Who answers the questions from which a concept is learnt."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from conceptlayers.errors import InputError, check_positive
from conceptlayers.tagging.arrays import Floats
from conceptlayers.tagging.nli import NliJudge

logger = logging.getLogger(__name__)

# From a concept and some texts, to a probability or a boolean for each text.
Judge = Callable[[str, list[str]], Iterable[Any]]
# A function, the hub id or folder of an NLI model, a chat server's address, True for the default
# model, or False for none.
JudgeChoice = Judge | str | os.PathLike[str] | bool | NliJudge

QUESTIONS = 200  # that a user's own judge is asked for each concept


class Wording(str):
    """A concept's name as a judge gets it. `phrases` has its definition or examples, if any."""

    phrases: tuple[str, ...]

    def __new__(cls, name: str, phrases: Sequence[str] = ()) -> Self:
        wording = super().__new__(cls, name)
        wording.phrases = tuple(phrases)
        return wording


@dataclass(frozen=True)
class Judges:
    """An NLI model is cheap and often wrong. A user's `own` judge is trusted as a person is."""

    nli: NliJudge | None = None
    own: Judge | None = None
    questions: int = QUESTIONS
    is_named: bool = False  # whether the user asked for this very NLI model

    @classmethod
    def of(cls, choice: JudgeChoice, questions: int, default: NliJudge) -> Self:
        """Check a user's `judge` and `questions`. No weights are loaded yet."""
        check_positive(questions=questions)
        if isinstance(choice, bool | np.bool_):
            return cls(default if choice else None)
        if isinstance(choice, NliJudge):
            return cls(choice, is_named=True)
        if callable(choice) or is_address(choice):
            return cls(default, as_function(choice), questions)
        return cls(named_model(choice, default.device), is_named=True)

    @cached_property
    def reachable(self) -> NliJudge | None:
        """The loaded NLI model. If the default one can't be had, concepts are learnt without it."""
        try:
            return self.nli if self.nli and self.nli.model else None
        except InputError as error:
            if self.is_named:
                raise
            logger.warning(
                "The default judge is out of reach, so it checks no passage, and a denial such as "
                "'not expensive' may count as a mention. %s",
                error,
            )
            return None


def is_address(choice: object) -> bool:
    return isinstance(choice, str) and choice.startswith(("http://", "https://"))


def named_model(choice: object, device: str) -> NliJudge:
    """The NLI model of a hub id or a folder."""
    from conceptlayers.backbones.loading import check_loadable  # It imports torch.

    if not isinstance(choice, str | os.PathLike):
        raise InputError(
            "`judge` is a function, a hub id, a folder, a chat server's address, True or False, "
            f"and not a {type(choice).__name__}."
        )
    check_loadable(choice, device)
    return NliJudge(os.fspath(choice), device)


def as_function(choice: Any) -> Judge:
    """A function as it is, or the chat model behind an address."""
    if is_address(choice):
        from conceptlayers.tagging.chat import ChatJudge

        return ChatJudge(choice)
    judge: Judge = choice
    return judge


def ask(judge: Judge, wording: Wording, texts: Sequence[str]) -> Floats:
    """A judge's probability for each text. Any other reply is an error, and never a "no"."""
    reply = judge(wording, list(texts))
    is_listed = isinstance(reply, Iterable) and not isinstance(reply, str | dict)
    answers = (
        [each.item() if hasattr(each, "item") else each for each in reply] if is_listed else []
    )
    if len(answers) != len(texts):
        raise InputError(
            f"The judge must give one answer for each text. For {len(texts)} texts about "
            f"{wording!r} it gave {reply!r:.60}."
        )
    for text, answer in zip(texts, answers, strict=True):
        if not (isinstance(answer, Real) and 0 <= float(answer) <= 1):
            raise InputError(
                f"The judge answered {answer!r:.40} for {text!r:.60}. An answer is True, False or "
                "a probability from 0 to 1."
            )
    return np.array(answers, np.float32)
