"""From texts to their themes: count them, judge their tone, find key points, and sum up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from conceptlayers.backbones.texts import Text
from conceptlayers.checking.result import Check
from conceptlayers.errors import InputError
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.sample import exact_sample
from conceptlayers.themes.counting import count
from conceptlayers.themes.grouping import Groups, groups_of
from conceptlayers.themes.point_search import key_points, searched_passages
from conceptlayers.themes.result import Themes
from conceptlayers.themes.sentiment import Choice, Sentiment, checked_model
from conceptlayers.themes.summary import summarise
from conceptlayers.themes.tally import Tally
from conceptlayers.themes.tones import judged, with_sentiment
from conceptlayers.themes.trust import accepted_shares, checked_columns, with_trust


@dataclass(frozen=True)
class Request:
    """The checked arguments of `themes`."""

    texts: Sequence[Text]
    groups: Groups | None
    sentiment: str | None  # the model that judges it

    @classmethod
    def of(
        cls, given: Iterable[Text], texts: list[Text], by: Iterable[Any] | None, sentiment: Choice
    ) -> Self:
        """`texts` lists those that were `given`, whose index may have to match that of `by`."""
        if not texts:
            raise InputError("There are no texts.")
        return cls(texts, groups_of(given, texts, by), checked_model(sentiment))

    def answer(
        self, reader: Reader, fast: bool | None = None, checks: Iterable[Check] = ()
    ) -> Themes:
        checked = checked_columns(reader, self.texts, checks)
        tally = self.tally(reader, fast)
        judge = self._judge(reader)
        accepted = accepted_shares(reader, tally, judge) if judge else None
        themes = summarise(tally, self.groups)
        return replace(themes, table=with_trust(themes.table, checked, accepted))

    def tally(self, reader: Reader, fast: bool | None = None) -> Tally:
        """Each text's themes, tones and key points."""
        # A contrast belongs to no passage, so no text mentions it.
        reader = reader.with_concepts(each for each in reader.concepts if not each.pairs)
        sample = exact_sample(self.texts)
        reader = reader.remembering([self.texts[row] for row in sample])
        tally = count(reader, self.texts, sample, fast is not False)
        if not self.sentiment:
            return tally
        device = reader.encoder.device
        if not (judge := self._judge(reader)):
            return judged(tally, self.sentiment, device)
        rows, passages = searched_passages(reader, self.texts, sample)
        passages = with_sentiment(passages, self.texts, self.sentiment, device)
        points = key_points(reader, tally, rows, passages, judge)
        known = passages[["row", "start", "sentiment"]]
        return replace(judged(tally, self.sentiment, device, known), points=points)

    def _judge(self, reader: Reader) -> NliJudge | None:
        """The sentiment's model, if it is an inference model, as the default one is."""
        device = reader.encoder.device
        if self.sentiment and Sentiment.load(self.sentiment, device).model.entailment is not None:
            return NliJudge(self.sentiment, device)
        return None
