"""A model that tells positive reviews from negative ones, read with as few passes as it takes."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file
from torch import Tensor

from conceptlayers.backbones.batch import masked_mean
from conceptlayers.backbones.tasks import Inputs
from conceptlayers.errors import InputError
from conceptlayers.model import ConceptModel
from conceptlayers.studies.shared.metrics import Floats


class Sentiment:
    """Gives the probability of the positive class, by a classifier or by an encoder and a head.

    A text's *summary* is the mean final state of the tokens that the output is read from.
    """

    def __init__(self, model: ConceptModel, head: Path | None) -> None:
        self.model = model
        self.edit = model._edit()
        self.backbone = self.edit.backbone
        if head is None and len(self.backbone.task.labels or ()) != 2:
            raise InputError(
                "counterfactuals.classifier needs two labels: negative, then positive."
            )
        self.head = load_file(head / "head.safetensors") if head else None
        self._summaries: dict[str, Floats] = {}

    def unedited(self, texts: Iterable[str]) -> Floats:
        """Each text's probability."""
        return self.of_summaries(self.summaries(texts))

    @torch.no_grad()
    def summaries(self, texts: Iterable[str]) -> Floats:
        """The texts' (texts, width) summaries. The model reads each distinct text only once."""
        texts = list(texts)
        new = [text for text in dict.fromkeys(texts) if text not in self._summaries]
        depth = self.backbone.depth
        for batch in self.edit.batches(self.edit.rewrite(new)):
            states = self.backbone.states(batch, [depth], self.edit.route(batch))[depth]
            focus = self.backbone.task.focus(batch.ids)
            means = masked_mean(states.float(), batch.mask if focus is None else focus)
            for row, mean in zip(batch.rows, means.cpu().numpy(), strict=True):
                self._summaries[new[row]] = mean
        return np.stack([self._summaries[text] for text in texts])

    @torch.no_grad()
    def of_summaries(self, summaries: Floats) -> Floats:
        """Run just the model's pooling and head, on dummy texts whose states are the summaries."""
        backbone = self.backbone
        probabilities = np.empty(len(summaries))
        for batch in self.edit.batches(self.edit.rewrite(["a"] * len(summaries))):
            states = torch.from_numpy(summaries[batch.rows]).to(backbone.device)
            states = states[:, None].expand(-1, batch.ids.shape[1], -1)
            finished = batch.at(backbone.depth, states)
            probabilities[batch.rows] = self.edit.run(self._positive, finished)[:, 0]
        return probabilities

    @torch.no_grad()
    def without(
        self, texts: Sequence[str], concepts: Sequence[str], how: Literal["attenuate", "multiply"]
    ) -> Floats:
        """Each text's probability, with the concept at the same place scaled by 0.

        A text is read again only if the edit changes it.
        """
        names = self.model.concepts
        distinct: list[Any] = list(dict.fromkeys(texts))
        rows = pd.Index(distinct).get_indexer(pd.Index(texts))
        columns = pd.Index(names).get_indexer(pd.Index(concepts))
        wanted = np.zeros((len(distinct), len(names)), bool)
        wanted[rows, columns] = True
        found = np.repeat(self.unedited(distinct)[:, None], len(names), axis=1)
        if how == "attenuate":
            for removed in self.model._findings(distinct).removals(wanted, self._positive):
                found[removed.rows, removed.columns] = removed.outputs[:, 0]
        else:
            for column in np.flatnonzero(wanted.any(0)):
                places = np.flatnonzero(wanted[:, column])
                edit = self.model._edit(multiply={names[column]: 0.0})
                found[places, column] = edit.outputs(
                    self._positive, [distinct[place] for place in places]
                )[:, 0]
        probabilities: Floats = found[rows, columns]
        return probabilities

    def outcomes(self, cases: pd.DataFrame, edited: dict[str, Floats]) -> pd.DataFrame:
        """Set each variant's probabilities beside this model's own for both sides of each case."""
        table = cases[["original_id", "aspect"]].assign(before=self.unedited(cases["text"]))
        versions = cases["edited"].dropna()
        table["real"] = pd.Series(self.unedited(versions), versions.index)
        return pd.concat([table.assign(variant=name, after=edited[name]) for name in edited])

    def _positive(self, inputs: Inputs) -> Tensor:
        task = self.backbone.task
        if self.head is None:
            return task.output(inputs)[:, 1:].cpu()
        embeddings = task.embed(inputs).float().cpu()
        return torch.sigmoid(embeddings @ self.head["weight"] + self.head["bias"])[:, None]
