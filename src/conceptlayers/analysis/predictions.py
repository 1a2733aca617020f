"""A classifier's predictions as a table, for whole texts or for their words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from conceptlayers.analysis.contributions import Readout
from conceptlayers.backbones.texts import Text
from conceptlayers.backbones.words import Alignment
from conceptlayers.errors import InputError
from conceptlayers.layer.host import Host
from conceptlayers.layer.intervention import Edits


@torch.no_grad()
def predictions(
    network: Host[Any],
    texts: Sequence[Text],
    index: Any,
    readout: Readout,
    edits: Edits,
    batch_size: int | None,
) -> pd.DataFrame:
    """A column for each label, and a row for each text or, from a token classifier, each word."""
    task = network.task
    if task.labels is None:
        raise InputError(f"Only a classifier predicts, and this is a {task.title}.")
    values = np.empty((len(texts), len(task.labels)), np.float32)
    tagged: dict[int, pd.DataFrame] = {}
    for batch in network.batches(texts, batch_size=batch_size):
        outputs = network.run(readout, batch, edits).cpu()
        if not task.answers_each_token:
            values[batch.rows] = outputs.numpy()
            continue
        for row, tokens, body in zip(batch.rows, outputs, batch.body, strict=True):
            # Taggers are trained on the first piece of each word.
            words = Alignment.of(network.backbone, texts[row], body).all_words()
            tagged[row] = words.table(tokens[words.first_tokens], task.labels)
    if tagged:
        keys = range(len(texts)) if index is None else index
        return pd.concat([tagged[row] for row in sorted(tagged)], keys=keys, names=["text"])
    return pd.DataFrame(values, index, task.labels)
