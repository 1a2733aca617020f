"""Seconds that `tuned` takes for a sentence with no paraphrases, once the models are loaded."""

import csv
import statistics
import time
from pathlib import Path

from conceptlayers import ConceptFillMask
from conceptlayers.studies import fill_mask


def main() -> None:
    with (Path(fill_mask.__file__).parent / "sentences.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        sentences = [row["sentence"] for row in rows if row["split"] == "test"][:20]
    fill = ConceptFillMask(paraphrases=None)
    fill("Warm up the [MASK].")
    seconds = []
    for sentence in sentences:
        start = time.perf_counter()
        fill(sentence)
        seconds.append(time.perf_counter() - start)
    median, longest = statistics.median(seconds), max(seconds)
    print(f"{len(seconds)} sentences: median {median:.2f} s, longest {longest:.2f} s")


if __name__ == "__main__":
    main()
