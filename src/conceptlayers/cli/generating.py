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

_MIN_TEMPERATURE = (
    1e-4  # A lower temperature is as good as greedy, and dividing by it may overflow.
)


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
        page = _SideBySide(["unsteered", title or "the same"], opening + write({}))
        page.write(opening)
        write(steer, streamer=_streamer(model.tokenizer, page.write))
        page.finish()
    else:
        _print(opening)
        write(steer, streamer=_streamer(model.tokenizer, _print))
        print()


def _streamer(tokenizer: Any, write: Any) -> Any:
    from transformers import TextStreamer

    streamer: Any = TextStreamer(tokenizer, skip_prompt=True, skip_special_tokens=True)
    streamer.on_finalized_text = lambda text, stream_end=False: write(text)
    return streamer


def _print(text: str) -> None:
    """Print text as it comes, with its line breaks but no other control characters."""
    print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), end="", flush=True)


class _SideBySide:
    """A finished text on the left, and on the right one whose lines are printed as they fill."""

    def __init__(self, titles: list[str], left: str) -> None:
        self.width = (min(shutil.get_terminal_size().columns, 120) - 3) // 2
        self.left = self._lines(left)
        self.right = ""
        self.printed = 0
        self._row(*titles)
        self._row("-" * self.width, "-" * self.width)

    def write(self, text: str) -> None:
        self.right += text
        self._print_until(len(self._lines(self.right)) - 1)

    def finish(self) -> None:
        self._print_until(None)

    def _print_until(self, end: int | None) -> None:
        rows = list(zip_longest(self.left, self._lines(self.right), fillvalue=""))
        for row in rows[self.printed : end]:
            self._row(*row)
            self.printed += 1

    def _lines(self, text: str) -> list[str]:
        return textwrap.wrap(terminal(text), max(self.width, 10)) or [""]

    def _row(self, left: str, right: str) -> None:
        print(f"{left:{self.width}} | {right}", flush=True)
