"""Which of each concept's texts get a costly step, such as a removal, when not all of them can."""

import numpy as np
from numpy.typing import NDArray


def affordable_sample(
    occurs: NDArray[np.bool_], costs: NDArray[np.int64], budget: float, fewest: int
) -> NDArray[np.bool_]:
    """A random sample of each concept's texts, within a budget for all of them.

    `occurs` and the result are (texts, concepts), and each choice of a text has its (texts,) cost.
    Rare concepts keep all of their texts. The others keep as many each, and at least `fewest`.
    """
    order = np.random.default_rng(0).permutation(len(occurs))
    queues = [order[column[order]] for column in occurs.T]
    by_turn = np.zeros(max(map(len, queues), default=0))
    for queue in queues:
        by_turn[: len(queue)] += costs[queue]
    turns = max(fewest, int(np.searchsorted(by_turn.cumsum(), budget, side="right")))
    chosen = np.zeros_like(occurs)
    for column, queue in enumerate(queues):
        chosen[queue[:turns], column] = True
    return chosen
