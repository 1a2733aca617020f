"""Which texts mention which concepts. Themes and audits are both summaries of this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text, joined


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
    is_fast: bool = False  # whether the texts were read with `fast`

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
