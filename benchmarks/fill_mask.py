"""Both fill-mask recipes with no paraphrases, once their models are loaded."""

import csv
from collections.abc import Iterator
from importlib.resources import files

from benchmarks.setting import Setting
from benchmarks.timing import Row, alternate, medians, ratio
from conceptlayers import ConceptFillMask


def filling(_: Setting) -> Iterator[Row]:
    table = files("conceptlayers.studies.fill_mask").joinpath("sentences.tsv").read_text("utf-8")
    rows = csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    sentences = [row["sentence"] for row in rows][:5]
    jobs = {}
    for recipe in ("tuned", "paper"):
        fill = ConceptFillMask(recipe=recipe, paraphrases=None, device="cpu")
        fill("Warm up the [MASK].")
        jobs[recipe] = lambda fill=fill: [fill(sentence) for sentence in sentences]
    times = alternate(jobs, rounds=3)
    yield Row(
        "tuned fill-mask, times as fast as the paper's",
        ratio(times["paper"], times["tuned"]),
        f"{len(sentences)} sentences: {medians(times['tuned'], times['paper'])}",
    )
