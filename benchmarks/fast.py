"""Fast tagging beside model2vec, and the start of its command. Run with OMP_NUM_THREADS=1."""

import copy
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from model2vec import StaticModel

from benchmarks.processes import COMMAND, cost_of
from benchmarks.setting import Setting
from benchmarks.tagging import texts_of
from benchmarks.timing import CPU_TIME, Row, ratio, seconds
from conceptlayers import Tagger

_IMPORTS = "import numpy, pandas, pyarrow, tokenizers"
_RARE = (
    "wifi astronomy cryptocurrency wheelchair volcano chess opera vaccination skiing passport "
    "cockroach karaoke tattoo lawsuit allergy gluten bicycle wedding funeral gardening"
)
_FITTED, _TOPICS, _ROUNDS = 500, 20, 3
_STARTS = 15  # Each is short, and so its time is noisy.


def fast(setting: Setting) -> Iterator[Row]:
    for corpus in ("yelp_polarity", "banking77"):
        train = texts_of(setting, corpus, "train")
        tagger = Tagger.fit(train[:_FITTED], _TOPICS, judge=False, device="cpu")
        with_rare = copy.copy(tagger).add(_RARE.split())
        tokenizer = setting.peer.tokenizer.backend_tokenizer
        vectors = np.random.default_rng(0).random((tokenizer.get_vocab_size(), 256), np.float32)
        jobs = {
            "peer": StaticModel(vectors, tokenizer, max_length=None).encode,
            "ours": partial(tagger.tag, fast=True),
            "rare": partial(with_rare.tag, fast=True),
        }
        # Each round has texts of its own. The first only warms up.
        unseen = [*train[_FITTED:], *texts_of(setting, corpus, "test")][:8000]
        rounds = [unseen[start :: _ROUNDS + 1] for start in range(_ROUNDS + 1)]
        times = {
            name: [seconds(partial(job, texts), CPU_TIME) for texts in rounds][1:]
            for name, job in jobs.items()
        }
        speed = f"{len(rounds[0]) / np.median(times['ours']):,.0f} texts a second"
        work = f"{corpus}: fast tagging's speed over model2vec's"
        yield Row(work, ratio(times["peer"], times["ours"]), speed)
        work = f"{corpus}: its time with 20 more rare concepts"
        yield Row(work, ratio(times["rare"], times["ours"]), "")
    yield from _start(setting, tagger, unseen[:10])


def _start(setting: Setting, tagger: Tagger, texts: list[str]) -> Iterator[Row]:
    folder, file = setting.new_path("tagger"), setting.new_path("ten.csv")
    tagger.save_pretrained(folder)
    pd.DataFrame({"text": texts}).to_csv(file, index=False)
    times, peaks, imports = [], [], []
    for _ in range(_STARTS):
        ours = cost_of(COMMAND, "tag", str(folder), str(file), "--fast")
        times.append(ours.seconds)
        peaks.append(ours.megabytes)
        imports.append(cost_of(_IMPORTS).seconds)
    detail = f"{np.median(times):.1f} s, and {max(peaks)} MB"
    yield Row(
        "`tag --fast` on ten rows, over importing its libraries", ratio(times, imports), detail
    )
