"""The command `tag --fast` on a million rows: its time, its memory, and what a core adds."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.processes import COMMAND
from benchmarks.setting import Setting
from benchmarks.tagging import CORPORA, texts_of
from benchmarks.timing import Row
from conceptlayers import attach

_ROWS = 1_000_000


def million(setting: Setting) -> Iterator[Row]:
    """Each text is a different pair of hotel sentences. Times include starting up."""
    model = setting.new_path("model")
    names, _ = CORPORA["hotel_reviews"]
    train = texts_of(setting, "hotel_reviews", "train")[:300]
    attach(setting.peer, train, names, device="cpu").save_pretrained(model)
    sentences = np.array(texts_of(setting, "hotel_reviews", "sentences"), object)
    sentences = np.unique(sentences)
    pairs = np.random.default_rng(0).choice(len(sentences) ** 2, _ROWS, replace=False)
    drawn = sentences[pairs // len(sentences)] + " " + sentences[pairs % len(sentences)]
    reviews = pd.DataFrame({"id": range(_ROWS), "text": drawn})
    large, small = setting.new_path("large.parquet"), setting.new_path("small.parquet")
    reviews.to_parquet(large, row_group_size=20_000)
    reviews[: _ROWS // 10].to_parquet(small, row_group_size=20_000)

    took, peak = _tag(model, large, jobs=2)
    alone, _ = _tag(model, large, jobs=1)
    _, small_peak = _tag(model, small, jobs=2)
    yield Row(f"{_ROWS:,} texts on one core, seconds", f"{alone:.0f}", "")
    yield Row("the speed of two cores over one", f"{alone / took:.2f}", f"{took:.0f} s")
    detail = f"{peak / 2**30:.2f} GiB in all processes"
    yield Row("their peak memory over that for a tenth", f"{peak / small_peak:.2f}", detail)


def _tag(model: Path, file: Path, jobs: int) -> tuple[float, int]:
    """The command's seconds, and the most bytes that its processes held together."""
    arguments = ["tag", model, file, "--fast", "--keep", "id", "--jobs", str(jobs)]
    arguments += ["--out", file.with_name("tags.parquet")]
    start = time.perf_counter()
    process = psutil.Popen([sys.executable, "-c", COMMAND, *arguments], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.5)
    if process.returncode:
        raise RuntimeError("The command failed, so its time says nothing.")
    return time.perf_counter() - start, peak
