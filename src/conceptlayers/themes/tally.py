"""Which texts mention which concepts. Themes and audits are both summaries of this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text, joined


@dataclass(frozen=True)
class Points:
    """The key points of a random sample of the texts, or of all."""

    table: pd.DataFrame  # a row for each, with `point`, `theme` and `tone`
    mentions: pd.DataFrame  # as a tally's, where `concept` is the point; the surest come first
    searched: NDArray[np.bool_]  # (texts,): the sample

    @cached_property
    def occurs(self) -> NDArray[np.bool_]:
        """(texts, points): which texts of the sample make each point."""
        occurs = np.zeros((len(self.searched), len(self.table)), bool)
        columns = pd.Index(self.table["point"]).get_indexer(pd.Index(self.mentions["concept"]))
        occurs[self.mentions["row"].to_numpy(np.intp), columns] = True
        return occurs


@dataclass(frozen=True)
class Tally:
    texts: Sequence[Text]
    names: list[str]
    has_text: NDArray[np.bool_]  # (texts,)
    readable: NDArray[np.bool_]  # (texts,): whether it is in a language that the model knows
    occurs: NDArray[np.bool_]  # (texts, concepts)
    # Some or all mentions, with `row`, `concept`, `start`, `end`, `passage` and a `score` to rank
    # them by. Where there is `sentiment`, `judged` has the (texts, concepts) whose tones count.
    mentions: pd.DataFrame
    judged: NDArray[np.bool_] | None = None
    is_fast: bool = False  # whether some of the texts were read with `fast`
    points: Points | None = None

    @property
    def counted(self) -> NDArray[np.bool_]:
        """(texts,): those of which a share is taken. What the others are about is unknown."""
        return self.has_text & self.readable

    def places(self, mentions: pd.DataFrame) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The row and the column of each mention, in an array such as `occurs`."""
        columns = pd.Index(self.names).get_indexer(pd.Index(mentions["concept"]))
        return mentions["row"].to_numpy(np.intp), columns


def has_text(texts: Sequence[Text]) -> NDArray[np.bool_]:
    """(texts,): whether each is more than white space."""
    return np.array([bool(joined(text).strip()) for text in texts], bool)
