"""A decoder's continuation of a prompt, which can be watched as it grows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from transformers import TextStreamer

from conceptlayers.app.view import Slider, edit_of
from conceptlayers.model import ConceptModel

NEW_TOKENS = 48
# Greedy, so that two continuations differ by the edit alone. The penalty stops loops.
OPTIONS: dict[str, Any] = {"do_sample": False, "repetition_penalty": 1.2}
_POLL_SECONDS = 0.15


class Continuation:
    """Starts to generate at once, in a thread of its own. `text` is what there is so far."""

    def __init__(
        self, model: ConceptModel, prompt: str, chat: bool, sliders: tuple[Slider, ...]
    ) -> None:
        self.text = ""
        streamer: Any = TextStreamer(model.tokenizer, skip_prompt=True, skip_special_tokens=True)
        streamer.on_finalized_text = self._extend
        writer = ThreadPoolExecutor(1)
        self.finished: Future[list[str]] = writer.submit(
            model.generate,
            [{"role": "user", "content": prompt}] if chat else prompt,
            streamer=streamer,
            max_new_tokens=NEW_TOKENS,
            **OPTIONS,
            **edit_of(sliders),
        )
        writer.shutdown(wait=False)

    def _extend(self, text: str, stream_end: bool = False) -> None:
        self.text += text


def watch(continuations: Sequence[Continuation]) -> Iterator[tuple[list[str], bool]]:
    """Yield the texts so far, and whether they are complete. A thread's error is raised here."""
    futures = [continuation.finished for continuation in continuations]
    while wait(futures, _POLL_SECONDS).not_done:
        yield [continuation.text for continuation in continuations], False
    yield [future.result()[0] for future in futures], True
