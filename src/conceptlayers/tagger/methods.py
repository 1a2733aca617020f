"""The methods that read texts by concept, and that change the concepts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from conceptlayers.backbones.texts import Text, index_of
from conceptlayers.errors import check_positive
from conceptlayers.io.progress import is_silenced
from conceptlayers.tagging import revising
from conceptlayers.tagging.concepts import NamedConcept, OwnConcepts, define
from conceptlayers.tagging.doubtful import doubtful
from conceptlayers.tagging.judges import QUESTIONS, JudgeChoice, Judges
from conceptlayers.tagging.languages import report_unreadable
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.reader import Reader, Reading

if TYPE_CHECKING:
    from conceptlayers.checking.result import Check
    from conceptlayers.checking.sampling import Sampling
    from conceptlayers.themes.result import Themes
    from conceptlayers.themes.sentiment import Choice


class Tagging(ABC):
    """The methods of a `Tagger`, which an attached model has too.

    Concepts are found in the *passages* of a text, such as its sentences, lines and clauses. `tag`,
    `mentions`, `explain` and `themes` all rest on that one reading, which covers the whole text.
    """

    @property
    def concepts(self) -> list[str]:
        """Your concepts, and then those that were found in the texts, the commonest first."""
        return list(self._reader.names)

    @property
    def statements(self) -> list[str]:
        """The concepts that a judge helps to read, since a passage on their subject may deny them.

        They take longer to tag than the others, which are topics.
        """
        return [concept.name for concept in self._reader.concepts if concept.judges]

    def tag(self, texts: str | Iterable[Text], *, fast: bool = False) -> pd.DataFrame:
        """Whether each text (row) mentions each concept (column).

        `fast` is for millions of texts. It uses static embeddings in place of the encoder, and
        `.fidelity` says how well the two agree. A text that isn't `readable` has no concepts, and
        a warning says how many there were.
        """
        names = []
        tags = []
        for reading in self._read(texts, fast):
            names = reading.names
            tags.append(reading.strongest() > 0)
        return pd.DataFrame(np.concatenate(tags), index_of(texts), names)

    def mentions(
        self, texts: str | Iterable[Text], *, fast: bool = False, sentiment: "Choice" = False
    ) -> pd.DataFrame:
        """A row for each passage and each concept that it mentions.

        The columns are `row`, which is the text's position in `texts`, `concept`, the `start` and
        `end` of the `passage` in that text, and the `probability` of the mention.

        `sentiment` adds how the passage feels, from -1 to 1, where a plain fact is near 0. It is
        True for the default model, or the hub id or folder of another classifier.
        """
        if sentiment is False:
            tables = [reading.mentions() for reading in self._read(texts, fast)]
            return pd.concat(tables, ignore_index=True)
        from conceptlayers.themes.sentiment import checked_model
        from conceptlayers.themes.tones import with_sentiment

        model = checked_model(sentiment)
        listed = list(self._stream(texts))
        mentions = self.mentions(listed, fast=fast)
        device = self._reader.encoder.device
        return with_sentiment(mentions, listed, model, device) if model else mentions

    def themes(
        self,
        texts: Iterable[Text],
        by: Iterable[Any] | None = None,
        *,
        sentiment: "Choice" = True,
        fast: bool | None = None,
        checks: Iterable["Check"] = (),
    ) -> "Themes":
        """How many texts mention each concept, what they say of it, and who differs.

        `by` has a category, a number or a date for each text. `sentiment` is as for `mentions`, and
        key points need it. A random sample, as large as a fit's, is read exactly. Any other texts
        are counted by fast reading that is matched to that sample, unless `fast` is False.
        `checks` are results of `check` on the same texts, whose corrected shares are then shown.
        """
        from conceptlayers.themes.request import Request

        request = Request.of(texts, list(self._stream(texts)), by, sentiment)
        return request.answer(self._reader, fast, checks)

    def check(
        self, concept: str, texts: Iterable[Text], *, judge: JudgeChoice, n: int = 100
    ) -> "Check":
        """Measure a concept's precision and recall, and the true share of texts that mention it.

        `judge` is asked about `n` whole texts, which are drawn by a stratified design. It is as for
        `Tagger.fit`, but it can't be the model that taught the concept. The share is of the texts
        that `themes` counts, so it leaves out blank and unreadable ones.
        """
        from conceptlayers.checking.judging import independent_judge, judged_check

        check_positive(n=n)
        independent = independent_judge(self._reader, judge)
        sampling = self.sampling(concept, texts)
        return judged_check(sampling, self._reader.concept(concept), independent, n)

    def sampling(self, concept: str, texts: Iterable[Text]) -> "Sampling":
        """The two halves of `check`, for answers that come later, as a person's do.

        Its `drawn(n)` lists the places of the texts to ask about, and its `check` takes a mapping
        from some of those to True or False.
        """
        from conceptlayers.checking.sampling import Sampling

        reader = self._reader
        checked = revising.topic(reader, concept, "checked")
        return Sampling.of(reader, checked, list(self._stream(texts)))

    def readable(self, texts: str | Iterable[Text]) -> list[bool]:
        """For each text, whether it is in a language that the encoder can find concepts in."""
        return self._reader.readable(self._stream(texts))

    def add(
        self,
        concepts: OwnConcepts,
        texts: Iterable[Text] | None = None,
        *,
        judge: JudgeChoice = True,
        questions: int = QUESTIONS,
    ) -> Self:
        """Add concepts, in the forms that a fit takes, and return this object.

        With `texts` like those of the fit, the new concepts are learnt from their passages. Without
        any, they are learnt from the fitted texts' topics and common words. `judge` and `questions`
        are as for `Tagger.fit`, but a judge that the concepts hold already is the default.
        """
        reader = self._reader
        default = next(iter(reader.judges), NliJudge(device=reader.encoder.device))
        judges = Judges.of(judge, questions, default)
        return self._revise(revising.added(reader, self._defined(concepts), texts, judges))

    def drop(self, names: str | Iterable[str]) -> Self:
        """Remove concepts, and return this object."""
        return self._revise(revising.dropped(self._reader, names))

    def rename(self, names: Mapping[str, str]) -> Self:
        """Give concepts new names, which change nothing else, and return this object."""
        return self._revise(revising.renamed(self._reader, names))

    def merge(self, names: Iterable[str], name: str) -> Self:
        """Join concepts into one with all of their passages, and return this object."""
        return self._revise(revising.merged(self._reader, names, name))

    def doubtful(self, concept: str, texts: str | Iterable[Text], n: int = 5) -> pd.DataFrame:
        """The `n` passages most worth judging for `teach`, in the columns of `mentions`."""
        check_positive(n=n)
        reader = self._reader
        asked = revising.topic(reader, concept, "taught")
        return doubtful(reader, asked, self._stream(texts), n)

    def teach(
        self, concept: str, yes: str | Iterable[Text] = (), no: str | Iterable[Text] = ()
    ) -> Self:
        """Correct what a concept matches, and return this object.

        A `yes` text has some passage about the concept, and a `no` text has none. The texts
        themselves are not kept. Teaching can go on at any time, also after loading. A note
        says what changed.
        """
        answers = list(self._stream(yes)), list(self._stream(no))
        return self._revise(revising.taught(self._reader, concept, *answers))

    @property
    @abstractmethod
    def _reader(self) -> Reader: ...

    @abstractmethod
    def _revise(self, revision: revising.Revision) -> Self:
        """Take the revision's concepts at once, so that other threads see the old or the new."""

    @abstractmethod
    def _stream(self, texts: str | Iterable[Text]) -> Iterable[Text]:
        """Check texts as they are read. A single one becomes a list."""

    def _defined(self, concepts: OwnConcepts) -> list[NamedConcept]:
        return define(concepts)

    @property
    def _answers(self) -> int:
        return sum(concept.answers for concept in self._reader.scorer.nodes)

    def _read(self, texts: str | Iterable[Text], fast: bool) -> Iterator[Reading]:
        total = len(texts) if isinstance(texts, list | pd.Series) else None
        unreadable = rows = 0
        for reading in self._reader.read(self._stream(texts), fast, total):
            unreadable += int((~reading.passages.readable).sum())
            rows += len(reading.passages.texts)
            yield reading
        if not is_silenced():
            report_unreadable(unreadable, rows)
