"""A classifier's predictions as a table, for whole texts or for their words."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import torch

from conceptlayers.backbones.texts import Text, joined
from conceptlayers.backbones.words import Alignment, Words
from conceptlayers.edits import Edit, Readout
from conceptlayers.errors import InputError


@torch.no_grad()
def predictions(
    edit: Edit,
    texts: Sequence[Text],
    index: Any,
    readout: Readout,
    batch_size: int | None,
) -> pd.DataFrame:
    """A column for each label, and a row for each text or, from a token classifier, each word."""
    task = edit.backbone.task
    if task.labels is None:
        raise InputError(f"Only a classifier predicts, and this is a {task.title}.")
    if not texts:
        return pd.DataFrame(index=index, columns=task.labels, dtype="float32")
    rewritten = edit.rewrite(texts)
    if not task.answers_each_token:
        return pd.DataFrame(edit.predicted(readout, rewritten, batch_size), index, task.labels)
    tagged: dict[int, pd.DataFrame] = {}
    for batch in edit.batches(rewritten, batch_size):
        outputs = edit.run(readout, batch).cpu()
        for row, tokens, body in zip(batch.rows, outputs, batch.body, strict=True):
            # Taggers are trained on the first piece of each word.
            words = Alignment.of(edit.backbone, rewritten[row].text, body).all_words()
            source = rewritten[row].source
            spans = [(source(start), source(end - 1) + 1) for start, end in words.spans]
            words = Words(joined(texts[row]), spans, words.members)
            tagged[row] = words.table(tokens[words.first_tokens], task.labels)
    keys = range(len(texts)) if index is None else index
    return pd.concat([tagged[row] for row in sorted(tagged)], keys=keys, names=["text"])
