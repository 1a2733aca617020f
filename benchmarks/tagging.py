"""Tagging and themes, beside encoding the same texts. Run these with OMP_NUM_THREADS=1."""

from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec

import pandas as pd
from transformers import pipeline

from benchmarks.setting import Setting
from benchmarks.timing import CPU_TIME, Row, alternate, medians, ratio, seconds
from conceptlayers import attach, find_themes
from conceptlayers.tagging.nli import DEFAULT_JUDGE
from conceptlayers.themes.sentiment import Sentiment

# Each corpus's concepts, and how many of its texts the encoders read in a round.
CORPORA = {
    "hotel_reviews": (["service", "location", "rooms", "food", "cleanliness", "price"], 100),
    "banking77": (["card", "refund", "transfer", "fees", "identity", "exchange rate"], 400),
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
