"""Measure the judged samples with intervals, and render the study's tables and figure."""

from pathlib import Path
from typing import Any

import pandas as pd

from conceptlayers.studies.shared.comparisons import write_comparisons
from conceptlayers.studies.shared.summary import COLUMNS, matching, read_json
from conceptlayers.studies.steering import measures, tables
from conceptlayers.studies.steering.chat_plan import STAND_IN
from conceptlayers.studies.steering.config import Chat, Steering
from conceptlayers.studies.steering.figures import draw_trade_off

_ORIGINS = {
    "demo": "The texts are demo data, which is model-written.",
    "folder": "The data is from a folder.",
    "hub": "The data is from the Hugging Face hub.",
}


def run(
    out: Path,
    *,
    settings: Steering,
    judged: list[Path],
    replies: list[Path],
    bottleneck: Path | None,
    titles: dict[str, str],
    general: str,
    source: str,
    resamples: int,
    seed: int,
) -> None:
    """A run whose data sets name no classes has no samples, and may have no rows at all."""
    parts = [pd.read_parquet(folder / "samples.parquet") for folder in [*judged, *replies]]
    summaries = [read_json(folder / "judge.json") for folder in judged]
    judges = {summary["dataset"]: summary for summary in summaries}
    samples = pd.concat(parts, ignore_index=True) if parts else None
    rows = [] if samples is None else list(measures.sample_rows(samples, resamples, seed))
    for dataset, judge in judges.items():
        figure = {
            "metric": "judge_accuracy",
            "value": judge["accuracy"],
            "n": judge["rows"]["test"],
        }
        rows.append({"dataset": dataset, "variant": "judge", **figure})
    if bottleneck:
        losses = pd.read_parquet(bottleneck / "losses.parquet")
        key = {"dataset": general, "scope": "bottleneck"}
        rows += [key | row for row in measures.bottleneck_rows(losses, resamples, seed)]
    metrics = pd.DataFrame([row | {"recipe": _recipe(row)} for row in rows], columns=COLUMNS)
    metrics.assign(study="steering").to_csv(out / "metrics.csv", index=False)

    origin = _ORIGINS[source]
    if settings.bottleneck:
        tables.bottleneck(metrics, settings.bottleneck, origin).write(out / "tables")
    if samples is None:
        return

    tables.examples(samples, titles, origin).write(out / "tables")

    def scale(datasets: list[str]) -> str:
        own = {titles[dataset]: judges[dataset] for dataset in datasets}
        return f"{_describe(settings, own)} {origin}"

    overall = scale(list(titles)) if titles else origin
    if titles:
        tables.towards(metrics, titles, settings.prompt, overall).write(out / "tables")
        tables.each_class(metrics, titles, overall).write(out / "tables")
        draw_trade_off(out / "figures/steering_trade_off.png", metrics, titles, overall)
    if settings.away and not matching(metrics, scope="away").empty:
        tables.away(metrics, settings.away.words, scale([str(settings.focus)])).write(
            out / "tables"
        )
    whole = matching(metrics, concept=measures.ALL)
    compared = [
        tables.ON_TOPIC.row(title, matching(whole, scope="towards", dataset=name))
        for name, title in titles.items()
    ]
    if settings.chat:
        chats = matching(whole, scope="chat_towards")
        is_stand_in = STAND_IN in set(chats["dataset"])
        requests = "Model-written requests" if is_stand_in else "People's requests"
        described = _describe_chat(settings.chat, requests)
        tables.chat(metrics, samples, settings.chat, described).write(out / "tables")
        compared.append(tables.CHAT_ON_TOPIC.row(requests, chats))
    write_comparisons(out / "tables", "steering", "Steering", compared, overall)


def _recipe(row: dict[str, Any]) -> str:
    if row["variant"] not in {"main", "no_weld"}:
        return "none"
    return "tuned" if row["scope"] == "bottleneck" else "attach"


def _describe_chat(chat: Chat, requests: str) -> str:
    larger = ""
    if chat.larger:
        name, topics = Path(chat.larger.model.name).name, ", ".join(chat.larger.topics)
        larger = f" The larger model is {name}, with the topics {topics}."
    return (
        f"{requests}, to which {Path(chat.model.name).name}, attached with no texts, replies in up "
        f"to {chat.new_tokens} tokens.{larger}"
    )


def _describe(settings: Steering, judges: dict[str, Any]) -> str:
    """Write a caption's sentences on the writer and the judges. `judges` is by data set's title."""
    counts = [f"{judge['rows']['attached']:,} {title}" for title, judge in judges.items()]
    writer = f"{Path(settings.model.name).name}, attached on {' or '.join(counts)} texts, writes"
    accuracies = "; ".join(
        f"{title}: {judge['rows']['judge']:,} rows, {judge['accuracy']:.1%} right on test texts"
        for title, judge in judges.items()
    )
    sampling = settings.sampling
    return (
        f"{writer} {sampling.new_tokens} tokens (top-k {sampling.top_k}, temperature "
        f"{sampling.temperature:g}). The topic's judge is a logistic head on "
        f"{Path(settings.encoder.name).name}, from training rows that the fit never saw "
        f"({accuracies}). Perplexity is the median under {Path(settings.scorer.name).name}."
    )
