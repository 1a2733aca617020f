"""Trying designs of the reader on all the study's sets, from cached embeddings.

Only training rows are read. docs/studies.md shows how to use this.
"""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import yaml

from conceptlayers.studies.reading.caching import CachedEncoder, CachedJudge
from conceptlayers.studies.reading.config import Reading
from conceptlayers.studies.reading.measures import macro_f1, paired
from conceptlayers.studies.reading.sets import Task, read_tasks
from conceptlayers.studies.reading.tagging import Method, probabilities
from conceptlayers.studies.shared.sources import data_file
from conceptlayers.tagger.tagger import Tagger
from conceptlayers.tagging.concepts import define
from conceptlayers.tagging.fitting import draw_texts, fit_reader
from conceptlayers.tagging.judges import Judges
from conceptlayers.tagging.nli import DEFAULT_JUDGE
from conceptlayers.tagging.protocols import DEFAULT_ENCODER


class Trials:
    """The sets that a data folder has, each divided into rows to fit on and rows to score."""

    def __init__(
        self,
        data: str | Path,
        cache: str | Path = "results/store/trials",
        settings: str | Path = "conf/reading/default.yaml",
        encoder: str = DEFAULT_ENCODER,
    ) -> None:
        Path(cache).mkdir(parents=True, exist_ok=True)
        self.encoder = CachedEncoder(encoder, "auto", Path(cache, f"{quote(encoder, safe='')}.db"))
        self.judge = CachedJudge(DEFAULT_JUDGE, "auto", Path(cache, "judge.db"))
        self.tasks: dict[tuple[str, str], list[Task]] = {}  # by corpus and set
        reading = Reading.model_validate(yaml.safe_load(Path(settings).read_bytes()))
        for name, labelled in reading.sets.items():
            if not (labelled and "tags" in labelled.measures):
                continue
            if (folder := Path(data, labelled.folder or name)).is_dir():
                files = [data_file(folder, split) for split in labelled.splits]
                self.tasks[folder.name, name] = read_tasks(labelled, files, for_design=True)

    def fit(self, task: Task) -> Tagger:
        """What `Tagger.fit` makes of a task's names, with the cached models."""
        texts, _ = draw_texts(task.train.index, seed=0)
        own = define(task.names)
        return Tagger(fit_reader(texts, self.encoder, own, len(own), Judges(self.judge)), {})

    def library(self, task: Task) -> pd.DataFrame:
        """The design that the library has now."""
        return probabilities(self.fit(task), task.test.index)

    def scores(self, designs: Mapping[str, Method]) -> pd.DataFrame:
        """The macro F1 on each set (row) of each design (column)."""
        scores = {
            key: {
                name: macro_f1(paired([*map(design, tasks)], [task.test for task in tasks]))
                for name, design in designs.items()
            }
            for key, tasks in self.tasks.items()
        }
        return pd.DataFrame(scores).T.rename_axis(["corpus", "set"])


def leave_one_out(scores: pd.DataFrame) -> pd.DataFrame:
    """For each set, the design that is best on all other corpora, and its score on that set.

    The mean of these scores is what to expect of the choice on a new corpus.
    """
    corpora = scores.index.get_level_values("corpus")
    chosen = [scores[corpora != corpus].mean().idxmax() for corpus in corpora]
    own = [row[design] for (_, row), design in zip(scores.iterrows(), chosen, strict=True)]
    return pd.DataFrame({"design": chosen, "score": own}, scores.index)
