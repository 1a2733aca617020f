"""`conceptlayers generate`: steered text, streamed to the terminal."""

import json
import re
import shutil
import textwrap
from argparse import Namespace
from itertools import zip_longest
from typing import Any

from conceptlayers.cli.inputs import load_model
from conceptlayers.io.escaping import terminal

_MIN_TEMPERATURE = 1e-4  # A lower one is as good as greedy, and dividing by it may overflow.


def generate(options: Namespace) -> None:
    model = load_model(options)
    import torch

    prompt = [{"role": "user", "content": options.prompt}] if options.chat else options.prompt
    opening = "" if options.chat else options.prompt
    settings: dict[str, Any] = {"max_new_tokens": options.max_new_tokens, "do_sample": False}
    if options.temperature >= _MIN_TEMPERATURE:
        settings |= {"do_sample": True, "temperature": options.temperature, "top_k": options.top_k}
    steer = dict(options.steer)
    model.generate([], steer=steer)  # A mistake is reported before anything is printed.

    def write(steer: dict[str, float], **more: Any) -> str:
        torch.manual_seed(options.seed)
        return model.generate(prompt, steer=steer, **settings, **more)[0]

    if options.json:
        unsteered = {"unsteered": write({})} if options.compare else {}
        print(json.dumps({"prompt": options.prompt, "text": write(steer), **unsteered}))
    elif options.compare:
        title = terminal(", ".join(f"{name}={strength:g}" for name, strength in steer.items()))
        texts = [opening + write({}), opening + write(steer)]
        _print_columns(["unsteered", title or "the same"], texts)
    else:
        _print(opening)
        write(steer, streamer=_streamer(model.tokenizer))
        print()


def _streamer(tokenizer: Any) -> Any:
    from transformers import TextStreamer

    streamer: Any = TextStreamer(tokenizer, skip_prompt=True, skip_special_tokens=True)
    streamer.on_finalized_text = lambda text, stream_end=False: _print(text)
    return streamer


def _print(text: str) -> None:
    """Print text as it comes, with its line breaks but no other control characters."""
    print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), end="", flush=True)


def _print_columns(titles: list[str], texts: list[str]) -> None:
    width = max((min(shutil.get_terminal_size().columns, 120) - 3) // 2, 10)
    columns = (textwrap.wrap(terminal(text), width) for text in texts)
    for left, right in [titles, ["-" * width] * 2, *zip_longest(*columns, fillvalue="")]:
        print(f"{left:{width}} | {right}")
