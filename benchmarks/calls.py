"""The calls of a loaded model, on a small and a large input. Run with OMP_NUM_THREADS=1.

The functions that fit a model take as long as their commands do, less the start.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial

import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.commands import SIZES, biographies
from benchmarks.setting import Setting
from benchmarks.timing import CPU_TIME, Row, seconds
from conceptlayers import AttachedModel, ConceptFeatures, attach

_FITTED = 200  # texts, which are none of the timed ones
_CONCEPTS = ["nursing", "surgery", "education", "hospital"]


def calls(setting: Setting) -> Iterator[Row]:
    table = biographies(setting)
    fitted = table[-_FITTED:]
    model = attach(setting.peer, fitted["text"], _CONCEPTS, device="cpu")
    head = LogisticRegression().fit(model.encode(fitted["text"].tolist()), fitted["profession"])

    with_texts: dict[str, Callable[[list[str]], object]] = {
        "the original's encode(texts)": setting.peer.encode,
        "encode(texts)": model.encode,
        "encode(texts, attenuate=...)": partial(model.encode, attenuate={"education": 0}),
        "concept_scores(texts)": model.concept_scores,
        "ConceptFeatures.transform(texts)": ConceptFeatures(model).fit(fitted["text"]).transform,
        "tag(texts)": model.tag,
        "tag(texts, fast=True)": partial(model.tag, fast=True),
        "mentions(texts)": model.mentions,
        "readable(texts)": model.readable,
        "truncated(texts)": model.truncated,
        "doubtful(concept, texts)": partial(model.doubtful, "nursing"),
        "check(concept, texts, judge=...)": partial(model.check, "nursing", judge=_by_keyword),
        "audit(texts, head=...)": partial(model.audit, head=head),
    }
    for name, call in with_texts.items():
        times = [seconds(partial(call, table["text"][:size].tolist()), CPU_TIME) for size in SIZES]
        yield Row(f"`{name}`, CPU seconds", " and ".join(f"{each:.2f}" for each in times), "")

    text, folder = table["text"].iloc[0], setting.new_path("model")
    alone: dict[str, Callable[[], object]] = {
        "explain(text)": lambda: model.explain(text),
        "word_scores(text)": lambda: model.word_scores(text),
        "word_weights(text, attenuate=...)": lambda: model.word_weights(text, {"education": 0}),
        "contributions(text, head=...)": lambda: model.contributions(text, head=head),
        "add(concept)": lambda: copy(model).add("languages"),
        "teach(concept, yes=[text])": lambda: copy(model).teach("education", yes=[text]),
        "rename(names)": lambda: copy(model).rename({"hospital": "clinic"}),
        "merge(names, name)": lambda: copy(model).merge(["nursing", "surgery"], "medicine"),
        "drop(names)": lambda: copy(model).drop(["hospital"]),
        "save_pretrained(folder)": lambda: model.save_pretrained(folder),
        "from_pretrained(folder)": lambda: AttachedModel.from_pretrained(folder, device="cpu"),
    }
    for name, job in alone.items():
        yield Row(f"`{name}`, CPU seconds", f"{seconds(job, CPU_TIME):.2f}", "")


def _by_keyword(concept: str, texts: list[str]) -> "pd.Series[bool]":
    """A judge that takes no time."""
    return pd.Series(texts).str.contains("nurs")
