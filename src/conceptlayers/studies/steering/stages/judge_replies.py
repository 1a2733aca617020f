"""Judge a chat model's replies, with models that had no part in steering."""

from pathlib import Path

import pandas as pd

from conceptlayers.studies.steering import judges


def run(
    out: Path,
    *,
    written: Path,
    columns: dict[str, str],
    is_wanted: bool,
    nli: Path,
    scorer: Path,
    device: str,
) -> None:
    """Only the reply is judged for its topic, never the request. `is_wanted` is of the topic."""
    samples = pd.read_parquet(written / "samples.parquet").assign(**columns)
    replies = samples["text"].tolist()
    requests = samples["opening"].tolist()
    samples["on_topic"] = judges.touches(nli, replies, samples["concept"].tolist(), device)
    samples["answers"] = judges.answers(nli, requests, replies, device)
    samples["succeeds"] = samples["answers"] & (samples["on_topic"] == is_wanted)
    samples["distinct_bigrams"] = samples["text"].map(judges.distinct_bigrams)
    contexts = [f"{request}\n\n" for request in requests]
    samples["perplexity"] = judges.perplexities(scorer, contexts, replies, device)
    samples.to_parquet(out / "samples.parquet", index=False)
