"""A chat model behind an OpenAI-compatible address, as a judge."""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import compress
from pathlib import Path
from urllib.parse import urlsplit

from huggingface_hub import cached_assets_path

from conceptlayers.errors import InputError, first_line
from conceptlayers.io.progress import progress

_QUESTION = (
    "Text: {text}\n\nConcept: {concept}\n\n"
    "Does the text mention or express this concept? Answer only yes or no."
)
# A model may think aloud before it answers, or put its answer in bold. "No idea" is no answer.
_ANSWER = re.compile(r"(?:.*</think>)?\W*(yes|no)(?:\s*(?:[^\w\s/]|\n).*|\s*)", re.I | re.S)
_RETRIES = 8  # of a request that meets a rate limit or a server's error, with growing pauses
# Weak models lean towards yes. One that says it to over this share of ten or more texts is asked
# about the controls, which express next to no concept. It may say yes to two, which might fit.
_SUSPICIOUS_SHARE, _FEWEST_TEXTS, _ALLOWED_CONTROLS = 0.7, 10, 2
_CONTROLS = (
    "The river Danube flows through ten countries.",
    "A hexagon has six sides.",
    "Her aunt was born on a Tuesday.",
    "Granite is harder than chalk.",
    "The owl sat in the old oak.",
    "Chapter two begins on page forty.",
    "Saturn has many moons.",
    "The kettle is next to the window.",
)


class ChatJudge:
    """Asks a chat model a yes-or-no question about each text. It needs the `chat` extra.

    Each answer is stored as it arrives, under a hash of its question. So after a kill or an error,
    the same call asks only what is left. A model that says yes to nearly all texts, and also to
    unrelated ones, is refused.

    Args:
        address: Such as "http://localhost:8000/v1". The texts are sent there.
        model: Its name on that server. A server that has only one needs none.
        api_key: By default CONCEPTLAYERS_API_KEY. OPENAI_API_KEY is sent only to OpenAI.
        cache: The SQLite file of answers. By default it is in Hugging Face's cache of assets.
    """

    def __init__(
        self,
        address: str,
        model: str | None = None,
        *,
        api_key: str | None = None,
        cache: str | os.PathLike[str] | None = None,
    ) -> None:
        try:
            import openai
        except ImportError:
            raise InputError("A chat judge needs the extra conceptlayers[chat].") from None
        self.address = address
        self._errors = openai.OpenAIError
        if urlsplit(address).hostname != "api.openai.com":
            api_key = api_key or os.environ.get("CONCEPTLAYERS_API_KEY") or "none"
        with self._failure_reported():
            self._client = openai.OpenAI(base_url=address, api_key=api_key, max_retries=_RETRIES)
            self.model = model or self._only_model()
        self.cache = Path(cache or cached_assets_path("conceptlayers") / "answers.db")

    def __call__(self, concept: str, texts: Sequence[str]) -> list[bool]:
        answers = self._answers(concept, texts)
        if len(answers) >= _FEWEST_TEXTS and sum(answers) > _SUSPICIOUS_SHARE * len(answers):
            wrong = list(compress(_CONTROLS, self._answers(concept, _CONTROLS)))
            if len(wrong) > _ALLOWED_CONTROLS:
                raise InputError(
                    f"{self.model} can't judge {concept!r}: it finds it in {sum(answers)} of "
                    f"{len(answers)} texts, and in {len(wrong)} of {len(_CONTROLS)} unrelated "
                    f"ones, such as {wrong[0]!r}. Use a stronger model, or define the concept."
                )
        return answers

    def _answers(self, concept: str, texts: Sequence[str]) -> list[bool]:
        phrases = getattr(concept, "phrases", ())
        described = f"{concept} ({'; '.join(phrases)})" if phrases else concept
        questions = [_QUESTION.format(text=text, concept=described) for text in texts]
        with closing(sqlite3.connect(self.cache, timeout=60, isolation_level=None)) as stored:
            stored.execute("CREATE TABLE IF NOT EXISTS answers (key PRIMARY KEY, yes)")
            return [self._answer(each, stored) for each in progress(questions, "asking the judge")]

    def _answer(self, question: str, stored: sqlite3.Connection) -> bool:
        key = hashlib.sha256(json.dumps([self.address, self.model, question]).encode()).hexdigest()
        if known := stored.execute("SELECT yes FROM answers WHERE key = ?", [key]).fetchone():
            return bool(known[0])
        with self._failure_reported():
            completion = self._client.chat.completions.create(
                model=self.model, messages=[{"role": "user", "content": question}], temperature=0
            )
        choices = getattr(completion, "choices", None)
        reply = (choices[0].message.content if choices else None) or ""
        if not (found := _ANSWER.fullmatch(reply)):
            raise InputError(f"{self.model} answered {reply!r:.80}, which is neither yes nor no.")
        is_yes = found[1].lower() == "yes"
        stored.execute("REPLACE INTO answers VALUES (?, ?)", [key, is_yes])
        return is_yes

    def _only_model(self) -> str:
        names = [model.id for model in self._client.with_options(max_retries=1).models.list()]
        if len(names) != 1:
            raise InputError(
                f"{self.address} has {len(names)} models, such as {names[:5]}. Name one, with "
                "ChatJudge(address, model) or --judge-model."
            )
        return names[0]

    @contextmanager
    def _failure_reported(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            raise InputError(
                f"The judge at {self.address} failed: {first_line(error)} Its answers so far are "
                "kept, and won't be asked for again."
            ) from None
