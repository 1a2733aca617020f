"""Tagging and themes, beside encoding the same texts. Run these with OMP_NUM_THREADS=1."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import pandas as pd
from transformers import pipeline

from benchmarks.setting import Setting
from benchmarks.timing import CPU_TIME, Row, alternate, medians, ratio, seconds
from conceptlayers import Tagger, attach, find_themes
from conceptlayers.tagging.concepts import NamedConcept, define
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.judges import Judges
from conceptlayers.tagging.learning import learn
from conceptlayers.tagging.nli import DEFAULT_JUDGE, NliJudge
from conceptlayers.tagging.protocols import DEFAULT_ENCODER
from conceptlayers.tagging.sample import PassageSample
from conceptlayers.themes.sentiment import Sentiment

# Each corpus's concepts, and how many of its texts the encoders read in a round.
CORPORA = {
    "hotel_reviews": (["service", "location", "rooms", "food", "cleanliness", "price"], 100),
    "banking77": (["card", "refund", "transfer", "fees", "identity", "exchange rate"], 400),
}
STATEMENTS = {
    "hotel_reviews": [
        "the staff were rude",
        "would stay again",
        "too expensive",
        "the room was dirty",
        "the breakfast was good",
        "makes a suggestion",
    ],
    "banking77": [
        "lost the card",
        "wants a refund",
        "a transfer failed",
        "was charged twice",
        "asks why",
        "wants to close the account",
    ],
}
_FITTED = 2000
_NLI = "cross-encoder/nli-MiniLM2-L6-H768"
_NLI_TEXTS = 10


def texts_of(setting: Setting, corpus: str, split: str) -> list[str]:
    texts = pd.read_parquet(setting.data / corpus / f"{split}.parquet")["text"]
    return texts.sample(frac=1, random_state=0).tolist()


def tagging(setting: Setting) -> Iterator[Row]:
    for corpus in CORPORA:
        yield from _tagging(setting, corpus)


def judging(setting: Setting) -> Iterator[Row]:
    """What the judge adds to a fit, and to exact tagging."""
    for corpus, (topics, count) in CORPORA.items():
        train = texts_of(setting, corpus, "train")[:_FITTED]
        test = texts_of(setting, corpus, "test")[:count]
        sample = PassageSample.of(train, TransformerEncoder(DEFAULT_ENCODER, device="cpu"))
        kinds = {"topics": topics, "statements": STATEMENTS[corpus]}
        kinds["topics and statements"] = topics[:3] + STATEMENTS[corpus][:3]
        learnt, times = _learnt([*topics, *STATEMENTS[corpus]], sample)
        spent = f"{statistics.median(times):.2f} ({min(times):.2f}-{max(times):.2f})"
        yield Row(f"{corpus}: CPU seconds that a named concept adds to a fit", spent, "")
        for kind, names in kinds.items():
            reader = sample.blank.with_concepts(learnt[name] for name in names)
            tagger = Tagger(replace(reader, embedded={}), {})
            jobs = {"tag": partial(tagger.tag, test), "encode": partial(setting.peer.encode, test)}
            timed = alternate(jobs, rounds=3, clock=CPU_TIME)
            yield Row(
                f"{corpus}: exact tagging of six {kind} over encode",
                ratio(timed["tag"], timed["encode"]),
                f"the judge reads {len(tagger.statements)} of them",
            )


def _learnt(names: list[str], sample: PassageSample) -> tuple[dict[str, NamedConcept], list[float]]:
    """The concepts, and the CPU time of each one's steps in `fit_reader`, with a loaded judge."""
    judge = NliJudge(device="cpu")
    judge.are_statements(["Its first question fits a probe."])
    learnt, times = {}, []
    for concept in define(names):
        start = CPU_TIME()
        concepts = learn([concept], sample.blank, sample.examples, Judges(judge))
        sample.mentioned(concepts)
        times.append(CPU_TIME() - start)
        learnt[concept.name] = concepts[0]
    return learnt, times


def themes(setting: Setting) -> Iterator[Row]:
    texts = texts_of(setting, "hotel_reviews", "train")
    Sentiment.load(DEFAULT_JUDGE, "cpu")  # Downloading it is no part of the work.
    Sentiment.load.cache_clear()
    ours = seconds(lambda: find_themes(texts, device="cpu").to_html(), CPU_TIME)
    encode = setting.peer.encode
    theirs = seconds(lambda: encode(texts), CPU_TIME)
    work = f"from {len(texts):,} hotel reviews to the page, times the CPU time of encoding them"
    yield Row(work, f"{ours / theirs:.2f}", medians([ours], [theirs]))


def _tagging(setting: Setting, corpus: str) -> Iterator[Row]:
    """All times are for one text. The fast jobs read all test texts, as they are so quick."""
    names, count = CORPORA[corpus]
    train, test = texts_of(setting, corpus, "train")[:_FITTED], texts_of(setting, corpus, "test")
    model = attach(setting.peer, train, names, device="cpu")
    tokenizer = setting.peer.tokenizer
    readers: dict[str, tuple[Callable[[list[str]], object], list[str]]] = {
        "encode": (setting.peer.encode, test[:count]),
        "exact": (model.tag, test[:count]),
        "fast": (lambda texts: model.tag(texts, fast=True), test),
        "tokenising": (lambda texts: tokenizer(texts, verbose=False), test),
    }
    jobs = {name: lambda job=job: job[0](job[1]) for name, job in readers.items()}
    alternate(jobs, rounds=1)
    times = alternate(jobs, rounds=3, clock=CPU_TIME)
    times = {name: [each / len(readers[name][1]) for each in own] for name, own in times.items()}
    speed = f"{1 / sorted(times['fast'])[1]:,.0f} texts a second"
    yield Row(
        f"{corpus}: encode's time over fast tagging's", ratio(times["encode"], times["fast"]), speed
    )
    yield Row(
        f"{corpus}: fast tagging over tokenising", ratio(times["fast"], times["tokenising"]), ""
    )
    yield Row(f"{corpus}: exact tagging over encode", ratio(times["exact"], times["encode"]), "")

    classifier = pipeline("zero-shot-classification", _NLI, device="cpu")
    few = test[:_NLI_TEXTS]
    peers = {"a zero-shot NLI model": (lambda: classifier(few, names, multi_label=True), len(few))}
    if find_spec("bertopic"):
        topics = import_module("bertopic").BERTopic(embedding_model=setting.peer).fit(train)
        topics.transform(few)  # The first call compiles UMAP.
        peers["BERTopic's transform"] = (lambda: topics.transform(test[:count]), count)
    for name, (job, size) in peers.items():
        theirs = [seconds(job, CPU_TIME) / size] * len(times["fast"])
        yield Row(f"{corpus}: {name} over fast tagging", ratio(theirs, times["fast"]), "")
