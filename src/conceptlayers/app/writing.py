"""A decoder's continuation of a prompt, which can be watched as it grows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, cast

from transformers import TextStreamer

from conceptlayers.app.view import Slider, edit_of
from conceptlayers.model import ConceptModel

NEW_TOKENS = 48  # of a plain continuation, which has no end of its own
REPLY_TOKENS = 1024  # of a chat's reply, unless that is over half of the model's context
# Greedy, so that two continuations differ by the edit alone. The penalty stops loops.
OPTIONS: dict[str, Any] = {"do_sample": False, "repetition_penalty": 1.2}
_POLL_SECONDS = 0.15


class Continuation(TextStreamer):
    """Starts to generate at once, in a thread of its own. `text` is what there is so far."""

    def __init__(
        self, model: ConceptModel, prompt: str, chat: bool, sliders: tuple[Slider, ...]
    ) -> None:
        self.text = ""
        self._tokens: list[int] = []
        room = model.tokenizer.model_max_length
        self._limit = min(REPLY_TOKENS, room // 2) if chat else NEW_TOKENS
        super().__init__(model.tokenizer, skip_prompt=True, skip_special_tokens=True)
        writer = ThreadPoolExecutor(1)
        self.finished: Future[list[str]] = writer.submit(
            model.generate,
            [{"role": "user", "content": prompt}] if chat else prompt,
            streamer=self,
            max_new_tokens=self._limit,
            **OPTIONS,
            **edit_of(sliders),
        )
        writer.shutdown(wait=False)

    @property
    def is_cut_off(self) -> bool:
        """Whether the limit ended it, and not the model."""
        ends = self.tokenizer.all_special_ids
        return len(self._tokens) >= self._limit and self._tokens[-1] not in ends

    def put(self, value: Any) -> None:
        if not self.next_tokens_are_prompt:
            self._tokens += value.flatten().tolist()
        cast(Any, super()).put(value)

    def on_finalized_text(self, text: str, stream_end: bool = False) -> None:
        self.text += text


def watch(continuations: Sequence[Continuation]) -> Iterator[tuple[list[str], bool]]:
    """Yield the texts so far, and whether they are complete. A thread's error is raised here."""
    futures = [continuation.finished for continuation in continuations]
    while wait(futures, _POLL_SECONDS).not_done:
        yield [continuation.text for continuation in continuations], False
    yield [future.result()[0] for future in futures], True
