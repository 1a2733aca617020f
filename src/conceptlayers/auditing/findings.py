"""What a model finds in some texts. Contributions and audits need nothing else of its form."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conceptlayers.backbones.texts import Text
from conceptlayers.edits import Readout


@dataclass(frozen=True)
class Removals:
    """Some texts, each with one concept removed."""

    rows: NDArray[np.int64]  # (removals,): the place of the text
    columns: NDArray[np.int64]  # (removals,): that of the concept
    outputs: NDArray[np.float32]  # (removals, outputs): NaN where nothing is left of the text


class Findings(ABC):
    """The texts are read when something is first asked of them."""

    def __init__(self, texts: Sequence[Text], names: list[str]) -> None:
        self.texts = texts
        self.names = names

    @property
    @abstractmethod
    def mentions(self) -> pd.DataFrame:
        """The columns `row`, `concept`, `start`, `end`, `passage`, and a `score` to rank them by.

        A bottleneck has no passages, so there a mention is of a whole text.
        """

    @property
    @abstractmethod
    def readable(self) -> NDArray[np.bool_]:
        """(texts,): whether the model can read each."""

    @property
    def is_contrast(self) -> NDArray[np.bool_]:
        """(concepts,): whether each is a contrast, which every text has a side of."""
        return np.zeros(len(self.names), bool)

    @abstractmethod
    def removals(
        self, wanted: NDArray[np.bool_], readout: Readout, batch_size: int | None = None
    ) -> Iterator[Removals]:
        """Remove one concept at a time, for the (texts, concepts) that are `wanted`.

        A removal that changes nothing of what the model reads is left out, and costs no pass.
        """
