"""Have a chat model reply to requests: plainly, asked in words, and steered."""

from pathlib import Path
from typing import Any

import pandas as pd

from conceptlayers.studies.shared.files import read_table
from conceptlayers.studies.steering import writing
from conceptlayers.studies.steering.config import Prompt


def run(
    out: Path,
    *,
    model: Path,
    requests: Path | dict[str, list[str]],
    prompts: list[Prompt],
    trials: Path | None,
    strengths: list[float],
    per_class: int,
    sampling: writing.SamplingOptions,
    seed: int,
    device: str,
) -> None:
    """`requests` is a file of neutral ones, or each topic's own.

    With the judged replies of `trials` on training rows, only the best of the `prompts` is used.
    """
    attachment = writing.load_attached(model, device, keep_dtype=True)
    if isinstance(requests, Path):
        texts = read_table(requests, ["instruction"])["instruction"].tolist()
        cases = writing.crossed(attachment.names, texts, per_class, stagger=per_class)
    else:
        cases = pd.concat(writing.crossed([name], requests[name], per_class) for name in requests)
    if trials:
        prompts = [prompts[best_prompt(pd.read_parquet(trials / "samples.parquet"))]]

    concepts = cases["concept"].tolist()
    options = writing.generation_options(sampling)

    def replies(prompt: Prompt, strength: float) -> pd.DataFrame:
        chats = [_chat(prompt, *case) for case in zip(cases["opening"], concepts, strict=True)]
        written = writing.write(attachment, chats, concepts, strength, options, seed)
        return cases.assign(factor=strength, text=written)

    samples = [
        replies(prompt, 0.0).assign(variant="prompt", place=place, wording=str(prompt))
        for place, prompt in enumerate(prompts)
    ]
    samples += [
        replies(Prompt(), strength).assign(variant="main" if strength else "unsteered")
        for strength in strengths
    ]
    pd.concat(samples).to_parquet(out / "samples.parquet", index=False)


def best_prompt(judged: pd.DataFrame) -> int:
    """The place of the prompt whose replies most often both answer and take the topic up."""
    is_good = judged["on_topic"] & judged["answers"]
    return int(is_good.groupby(judged["place"]).mean().argmax())


def _chat(prompt: Prompt, request: str, topic: str) -> list[dict[str, Any]]:
    turns = {"system": prompt.system, "user": prompt.user}
    return [
        {"role": role, "content": text.replace("<topic>", topic).replace("<request>", request)}
        for role, text in turns.items()
        if text
    ]
