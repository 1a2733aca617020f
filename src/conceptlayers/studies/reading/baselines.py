"""Other ways to tell which texts mention a concept. Each gives (test texts, concepts) booleans."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from datasets import Dataset
from sklearn.linear_model import LogisticRegression

from conceptlayers.studies.reading.measures import macro_f1, paired
from conceptlayers.studies.reading.sets import Task
from conceptlayers.studies.shared.metrics import Floats
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.passages import Passages
from conceptlayers.words import content_stems

Embed = Callable[[Sequence[str]], Floats]


def keyword_search(task: Task) -> pd.DataFrame:
    """Whether a text has any word of a name, in any form."""
    stems = [set(content_stems(text, "english")) for text in task.test.index]
    wanted = {name: content_stems(name, "english") for name in task.names}
    return pd.DataFrame(
        {name: [not own.isdisjoint(each) for own in stems] for name, each in wanted.items()}
    )


def plain_cosine(task: Task, embed: Embed) -> pd.DataFrame:
    """Compare texts' embeddings with the names', at the training labels' best threshold."""
    names = embed(task.names)
    train, test = (
        pd.DataFrame(embed(list(rows.index)) @ names.T, columns=task.names)
        for rows in (task.train, task.test)
    )
    limits = np.linspace(0, 0.8, 41)
    best = max(limits, key=lambda limit: macro_f1(paired([train > limit], [task.train])))
    return test > float(best)


def labelled_head(task: Task, embed: Embed) -> pd.DataFrame:
    """A logistic regression for each concept, on the texts' embeddings and all training labels."""
    train, test = embed(list(task.train.index)), embed(list(task.test.index))
    tags = pd.DataFrame(False, range(len(test)), task.names)
    for name, labels in task.train.items():
        if labels.nunique() == 2:
            head = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
            tags[name] = head.fit(train[labels.notna()], labels.dropna()).predict(test) > 0
    return tags


def judge_alone(task: Task, judge: NliJudge) -> pd.DataFrame:
    """Ask the judge about every passage of every text."""
    texts = list(task.test.index)
    passages = Passages.of(texts, [True] * len(texts))
    tags = {name: judge.is_about([name], passages.strings) > 0 for name in task.names}
    by_text = pd.DataFrame(tags).groupby(passages.rows).any()
    return by_text.reindex(range(len(texts)), fill_value=False)


def setfit(task: Task, answers: Mapping[str, "pd.Series[bool]"], model: Path) -> pd.DataFrame:
    """Fine-tune the encoder and a head on each concept's answers, at SetFit's defaults."""
    library = import_module("setfit")
    tags = pd.DataFrame(False, range(len(task.test)), task.names)
    for name, labels in answers.items():
        if labels.nunique() == 2:
            rows = Dataset.from_dict({"text": [*labels.index], "label": labels.astype(int)})
            classifier = library.SetFitModel.from_pretrained(str(model))
            with TemporaryDirectory() as scratch:
                options = library.TrainingArguments(scratch, report_to="none", save_strategy="no")
                library.Trainer(classifier, options, train_dataset=rows).train()
            tags[name] = np.asarray(classifier.predict([*task.test.index])) > 0
    return tags
