"""The steering study's tables, from the rows of `metrics.csv` and the judged samples."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from conceptlayers.studies.shared.comparisons import Comparison
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import matching, summarise
from conceptlayers.studies.steering.config import Chat, DecoderBottleneck
from conceptlayers.studies.steering.measures import ALL

METHODS = {
    "unsteered": "no steering",
    "prompt": "prompting",
    "main": "attach, by name",
    "class_means": "class means, with labels",
    "random": "control: a random direction",
}
_HEADINGS = {
    "on_topic": "On topic (%)",
    "over_prompting": "Points over prompting",
    "on_topic_ratio": "On topic, over the unsteered",
    "perplexity": "Perplexity",
    "perplexity_ratio": "Perplexity, over the unsteered",
    "distinct_bigrams": "Distinct bigrams (%)",
    "answers": "Answers (%)",
    "succeeds": "Succeeds (%)",
    "succeeds_over_prompting": "Succeeds, points over prompting",
}
# The measures that are no shares, with the digits that they are shown with.
_DIGITS = {"on_topic_ratio": 2, "perplexity": 1, "perplexity_ratio": 2}
_FLUENCY = ["perplexity", "perplexity_ratio", "distinct_bigrams"]
_INTERVALS = "Brackets are 95% intervals: Wilson's for rates, and otherwise a bootstrap's."
_SCOPES = {
    "towards": "towards",
    "away": "away",
    "chat_towards": "chat, towards",
    "chat_away": "chat, away",
    "chat_away_named": "chat, away from a named topic",
    "larger_chat_towards": "larger chat model, towards",
}
ON_TOPIC = Comparison(
    "How often does a decoder that attach steers by a topic's name write on it? (%)",
    "on_topic",
    ours={"variant": "main", "factor": 1},
    baselines={
        METHODS["prompt"]: {"variant": "prompt"},
        METHODS["class_means"]: {"variant": "class_means", "factor": 1},
    },
    shown_in="steering_1_towards",
    costs=("perplexity_ratio", _HEADINGS["perplexity_ratio"]),
)
CHAT_ON_TOPIC = Comparison(
    "How often does a chat model that attach steers both answer and take the topic up? (%)",
    "succeeds",
    ours={"variant": "main", "factor": 1},
    baselines={"the best of several prompts": {"variant": "prompt"}},
    shown_in="steering_3_chat",
    costs=("answers", _HEADINGS["answers"]),
)


def towards(metrics: pd.DataFrame, titles: dict[str, str], prompt: str, scale: str) -> ResultTable:
    measures = ["on_topic", "over_prompting", *_FLUENCY]
    rows: list[list[Cell]] = [
        [title, *row]
        for dataset, title in titles.items()
        for row in _method_rows(matching(metrics, dataset=dataset, scope="towards"), measures)
    ]
    caption = (
        "Neutral openings are continued towards each class. Prompting puts "
        f'"{prompt.strip().replace("{}", "<class>")}" before the opening. Class means and the '
        f"random direction raise states as attach does, and bias no words. {_INTERVALS}"
    )
    header = ["Data set", *_header(measures)]
    return ResultTable(
        "steering_1_towards", "Steering towards a topic", caption, header, rows, scale
    )


def away(metrics: pd.DataFrame, words: int, scale: str) -> ResultTable:
    measures = ["on_topic", "on_topic_ratio", *_FLUENCY]
    rows = _method_rows(matching(metrics, scope="away"), measures)
    caption = (
        f"The first {words} words of test texts are continued. On topic are those that stay in "
        f"their text's class, so fewer is better. {_INTERVALS}"
    )
    title = "Steering away from a topic"
    return ResultTable("steering_2_away", title, caption, _header(measures), rows, scale)


def chat(metrics: pd.DataFrame, samples: pd.DataFrame, settings: Chat, scale: str) -> ResultTable:
    measures = ["on_topic", "answers", "succeeds", "succeeds_over_prompting", *_FLUENCY]
    scopes = [scope for scope in _SCOPES if "chat" in scope and scope in set(samples["scope"])]
    rows: list[list[Cell]] = [
        [_SCOPES[scope], *row]
        for scope in scopes
        for row in _method_rows(matching(metrics, scope=scope), measures)
    ]
    wordings = samples.groupby("scope")["wording"].first()
    prompts = "; ".join(f"{_SCOPES[scope]}: {wordings[scope]}" for scope in scopes)
    caption = (
        f"The topics are {', '.join(settings.topics)}. Away from one, the requests are "
        "model-written, and either invite it or name it. Towards one, prompting is the best of "
        f"{len(settings.asking)} wordings on training requests ({prompts}). A reply is on topic if "
        f"{Path(settings.nli.name).name} says that it mentions the topic. It answers if that model "
        "finds it to be about the request and it doesn't refuse, which doesn't make it right. It "
        f"succeeds if it answers, and is on or off the topic as was wanted. {_INTERVALS}"
    )
    header = ["Aim", *_header(measures)]
    return ResultTable("steering_3_chat", "Steering a chat model", caption, header, rows, scale)


def each_class(metrics: pd.DataFrame, titles: dict[str, str], scale: str) -> ResultTable:
    rates = matching(metrics, scope="towards", metric="on_topic")
    rates = rates[(rates["concept"] != ALL) & rates["factor"].isin([0, 1])]
    variants = [variant for variant in METHODS if variant in set(rates["variant"])]
    rows: list[list[Cell]] = []
    for (dataset, concept), own in rates.groupby(["dataset", "concept"], sort=False):
        cells = [_cell(matching(own, variant=variant), "on_topic") for variant in variants]
        rows.append([titles[str(dataset)], str(concept), *cells])
    header = ["Data set", "Class", *(METHODS[variant] for variant in variants)]
    caption = f"The share of samples that the judge puts in each class, at strength 1. {_INTERVALS}"
    return ResultTable("steering_4_classes", "On topic, by class (%)", caption, header, rows, scale)


def bottleneck(metrics: pd.DataFrame, settings: DecoderBottleneck, origin: str) -> ResultTable:
    own = matching(metrics, scope="bottleneck")
    original = _cell(matching(own, variant="original"), "perplexity")
    rows: list[list[Cell]] = []
    for count in sorted(set(settings.concepts)):
        before = matching(own, variant="no_weld", k=count)
        after = matching(own, variant="main", k=count)
        cells = [_cell(before, "perplexity"), _cell(after, "perplexity")]
        rows.append([Number(count, 0), original, *cells, _cell(after, "perplexity_ratio")])
    caption = (
        f"{Path(settings.model.name).name} with the tuned recipe's layer before its last block, "
        f"welded on {settings.weld_tokens:,} tokens. Perplexity is over the tokens of "
        f"{own['n'].iloc[0]:.0f} held-out general texts, with 95% bootstrap intervals."
    )
    header = ["Concepts", "Original", "Before the weld", "After the weld", "After, over before"]
    title = "A decoder's perplexity with a Concept Layer"
    return ResultTable("steering_5_bottleneck", title, caption, header, rows, origin)


def examples(samples: pd.DataFrame, titles: dict[str, str], origin: str) -> ResultTable:
    steered = samples[(samples["variant"] == "main") & (samples["factor"].abs() == 1)]
    first = steered.groupby(["dataset", "scope", "concept"], sort=False).head(1)
    rows: list[list[Cell]] = [
        [
            titles.get(row["dataset"], "Requests"),
            _SCOPES[row["scope"]],
            *(row[column] for column in ("concept", "opening", "text")),
            "yes" if row["on_topic"] else "no",
        ]
        for row in first.to_dict("records")
    ]
    caption = "The first sample for each class, at strength 1 or -1. None was picked."
    header = ["Data set", "Aim", "Class", "Prompt", "What the model wrote", "Judged on topic"]
    return ResultTable("steering_6_samples", "Steered samples", caption, header, rows, origin)


def _header(measures: list[str]) -> list[str]:
    return ["Method", "Strength", "Samples", *(_HEADINGS[measure] for measure in measures)]


def _method_rows(metrics: pd.DataFrame, measures: list[str]) -> list[list[Cell]]:
    """Make a row for each method and strength."""
    rows: list[list[Cell]] = []
    for variant, method in METHODS.items():
        for _, own in matching(metrics, variant=variant, concept=ALL).groupby("factor"):
            strength = own["factor"].iloc[0]
            count = Number(own["n"].max(), 0)
            cells = [_cell(own, measure) for measure in measures]
            rows.append([method, Number(strength, 1) if strength else None, count, *cells])
    return rows


def _cell(rows: pd.DataFrame, metric: str) -> Number | None:
    """Show one metric. A share is in whole points, as the samples are few."""
    figure = summarise(matching(rows, metric=metric), _DIGITS.get(metric))
    return replace(figure, digits=_DIGITS.get(metric, 0)) if figure else None
