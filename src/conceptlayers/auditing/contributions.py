"""Why a prediction was made: what removing each concept does to a head's output."""

import numpy as np
from numpy.typing import NDArray

from conceptlayers.auditing.findings import Findings
from conceptlayers.edits import Edit, Readout


def contributions(
    findings: Findings, unedited: Edit, readout: Readout, batch_size: int | None = None
) -> NDArray[np.float32]:
    """(texts, concepts, outputs): each output, less the output without a concept.

    This is exact, not a gradient. A concept whose removal leaves a text as it is contributes 0.
    One whose removal empties the text has NaN, as there is no output to compare with.
    """
    before = unedited.outputs(readout, findings.texts, batch_size)
    effects = np.zeros((len(before), len(findings.names), before.shape[1]), np.float32)
    for removed in findings.removals(np.ones(effects.shape[:2], bool), readout, batch_size):
        effects[removed.rows, removed.columns] = before[removed.rows] - removed.outputs
    return effects
