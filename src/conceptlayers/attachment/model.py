"""`AttachedModel`: what `attach` returns."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import normalize

from conceptlayers.analysis.counting import count
from conceptlayers.analysis.explanation import Explanation
from conceptlayers.analysis.grouping import groups_of
from conceptlayers.analysis.themes import Themes, summarise
from conceptlayers.analysis.tones import with_sentiment
from conceptlayers.attachment import explaining, revising, saving
from conceptlayers.attachment.control_vector import export_control_vector
from conceptlayers.attachment.editing import AttachedEdit
from conceptlayers.attachment.onnx_graph import AttachedGraph
from conceptlayers.attachment.replies import steered_generate
from conceptlayers.attachment.scores import text_meanings, word_table
from conceptlayers.attachment.state import Attachment
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.blocks import Route
from conceptlayers.backbones.decoder import Prompts
from conceptlayers.backbones.lending import decoder_of, lend
from conceptlayers.backbones.texts import Text
from conceptlayers.edits import Factors
from conceptlayers.errors import InputError, check_positive
from conceptlayers.formats.folder import Contents, Folder
from conceptlayers.io.files import output_path
from conceptlayers.io.progress import is_silenced
from conceptlayers.model import ConceptModel, index_of
from conceptlayers.reading import teaching
from conceptlayers.reading.concepts import OwnConcepts, define
from conceptlayers.reading.languages import report_unreadable
from conceptlayers.reading.reader import Reading
from conceptlayers.reading.sentiment import Choice, checked_model


class AttachedModel(ConceptModel):
    """A model with concepts beside it. Until one is edited, it gives the original's output.

    It finds concepts in the *passages* of a text, such as its sentences, lines and clauses. `tag`,
    `mentions`, `explain` and `attenuate` all rest on that one reading, which covers the whole text.
    """

    form = "attachment"

    def __init__(self, attachment: Attachment, about: dict[str, Any]) -> None:
        super().__init__(about)
        # A revision swaps this at once, so that another thread sees the old concepts or the new.
        self._attachment = attachment

    @property
    def concepts(self) -> list[str]:
        """Your concepts, and then those that were found in the texts, the commonest first."""
        return list(self._attachment.names)

    @property
    def cuts(self) -> list[int]:
        return [self._attachment.settings.cut]

    @property
    def contrasts(self) -> list[str]:
        """The concepts that were given as word pairs. They belong to a text as a whole."""
        return [concept.name for concept in self._attachment.reader.concepts if concept.pairs]

    @property
    def weighs_passages(self) -> bool:
        """Whether every `attenuate` takes any factor, and not only 0 and 1.

        DeBERTa and a few others can only leave a passage out, and so can a decoder that writes.
        """
        return self._backbone.weighs_tokens and not self._backbone.task.generates

    def phrases(self, cut: int | None = None) -> dict[str, list[str]]:
        concepts = self._at(cut).reader.concepts
        return {each.name: list(each.phrases) for each in concepts if each.origin == "user"}

    def tag(self, texts: str | Iterable[Text], *, fast: bool = False) -> pd.DataFrame:
        """Whether each text (row) mentions each concept (column).

        `fast` is for millions of texts. It looks words up in a table in place of the encoder, and
        `.fidelity` says how well the two agree. A text that isn't `readable` has no concepts, and
        a warning says how many there were.
        """
        names = []
        tags = []
        for reading in self._read(texts, fast):
            names = reading.names
            tags.append(reading.strongest() > 0)
        return pd.DataFrame(np.concatenate(tags), index_of(texts), names)

    def mentions(
        self, texts: str | Iterable[Text], *, fast: bool = False, sentiment: Choice = False
    ) -> pd.DataFrame:
        """A row for each passage and each concept that it mentions.

        The columns are `row`, which is the text's position in `texts`, `concept`, the `start` and
        `end` of the `passage` in that text, and the `probability` of the mention.

        `sentiment` adds how the passage feels, from -1 to 1, where a plain fact is near 0. It is
        True for the default model, or the hub id or folder of another classifier.
        """
        if judge := checked_model(sentiment):
            listed = self._texts(texts)
            mentions = self.mentions(listed, fast=fast)
            return with_sentiment(mentions, listed, judge, str(self.device))
        tables = [reading.mentions() for reading in self._read(texts, fast)]
        return pd.concat(tables, ignore_index=True)

    def themes(
        self,
        texts: Iterable[Text],
        by: Iterable[Any] | None = None,
        *,
        sentiment: Choice = True,
        fast: bool | None = None,
    ) -> Themes:
        """How many texts mention each concept, how they feel about it, and who differs.

        `by` has a category, a number or a date for each text. `sentiment` is as for `mentions`, and
        `fast` as for `tag`. By default, `fast` is on for more texts than a fit would read.
        """
        listed = self._texts(texts)
        if not listed:
            raise InputError("There are no texts.")
        groups = groups_of(texts, listed, by)
        judge = checked_model(sentiment)
        tally = count(self._attachment.reader, listed, groups, judge, str(self.device), fast)
        return summarise(tally, groups)

    def readable(self, texts: str | Iterable[Text]) -> list[bool]:
        """For each text, whether it is in a language that the model can find concepts in."""
        return self._attachment.reader.readable(self._stream(texts))

    def explain(self, text: Text, k: int = 5, *, cut: int | None = None) -> Explanation:
        check_positive(k=k)
        return explaining.explanation(self._at(cut).reader, self._one(text), k)

    def concept_scores(
        self, texts: str | Iterable[Text], *, cut: int | None = None, batch_size: int | None = None
    ) -> pd.DataFrame:
        """For each text (row), its cosine with each concept (column). 0.3 is a clear sign.

        A score says how much the whole text is about a concept. `tag` says whether any part is.
        """
        attachment = self._at(cut)
        vectors = attachment.rows.vectors
        meanings = text_meanings(
            attachment.backbone,
            attachment.meanings,
            self._texts(texts),
            vectors.shape[1],
            batch_size,
        )
        scores = normalize(meanings) @ vectors.T
        return pd.DataFrame(scores.numpy(), index_of(texts), attachment.names)

    def word_scores(self, text: Text, *, cut: int | None = None) -> pd.DataFrame:
        attachment = self._at(cut)
        vectors = attachment.rows.vectors
        return word_table(
            attachment.backbone, attachment.meanings, self._one(text), vectors, attachment.names
        )

    def word_weights(self, text: Text, attenuate: Factors) -> "pd.Series[float]":
        return explaining.word_weights(self._edit(attenuate), self._one(text))

    def generate(
        self,
        prompts: Prompts,
        *,
        steer: Factors | None = None,
        attenuate: Factors | None = None,
        **options: Any,
    ) -> list[str]:
        """A decoder's continuation of each prompt, which is a text or a list of chat messages.

        `attenuate` leaves passages out of a prompt, or of the user's messages. `batch_size` prompts
        run at once (32). All other options go to transformers' `generate`, such as
        `max_new_tokens` (64), `do_sample` or `streamer`.
        """
        decoder = decoder_of(self._backbone)
        edit = self._edit(attenuate, steer=steer)
        if edit.contrasts:
            raise InputError("A contrast can't be attenuated while a decoder writes. Steer by it.")
        if any(edit.topics.values()):
            raise InputError("A decoder that writes can only leave a passage out. Attenuate by 0.")
        if edit.topics:
            prompts = decoder.with_texts(prompts, lambda text: str(edit.rewrite([text])[0].text))
        return decoder.generate(prompts, through=steered_generate(edit), **options)

    def steering(self, steer: Factors) -> AbstractContextManager[Any]:
        decoder_of(self._backbone)
        edit = self._edit(steer=steer)
        return lend(edit.backbone, Route(edit.steering()), Route(), steered_generate(edit))

    def export(
        self, path: str | os.PathLike[str], *, int8: bool = False, steer: Factors | None = None
    ) -> dict[str, float]:
        if output_path(path).suffix.lower() != ".gguf" or int8:
            return super().export(path, int8=int8, steer=steer)
        export_control_vector(self._attachment, output_path(path), steer)
        return {}

    def add(self, concepts: OwnConcepts, texts: Iterable[Text] | None = None) -> Self:
        """Add concepts, in the forms that `attach` takes, and return this model.

        With `texts` like those of the fit, a concept's scores and steering are fitted to them too.
        """
        self._attachment = revising.added(self._attachment, define(concepts), texts)
        return self

    def drop(self, names: str | Iterable[str]) -> Self:
        """Remove concepts from the model, and return it."""
        self._attachment = revising.dropped(self._attachment, names)
        return self

    def rename(self, names: Mapping[str, str]) -> Self:
        """Give concepts new names, which change nothing else, and return this model."""
        self._attachment = revising.renamed(self._attachment, names)
        return self

    def merge(self, names: Iterable[str], name: str) -> Self:
        """Join concepts into one with all of their passages, and return this model."""
        self._attachment = revising.merged(self._attachment, names, name)
        return self

    def doubtful(self, concept: str, texts: str | Iterable[Text], n: int = 5) -> pd.DataFrame:
        """The `n` passages most worth judging for `teach`, in the columns of `mentions`."""
        check_positive(n=n)
        attachment = self._attachment
        asked = revising.teachable(attachment, concept)
        return teaching.doubtful(attachment.reader, asked, self._stream(texts), n)

    def teach(
        self, concept: str, yes: str | Iterable[Text] = (), no: str | Iterable[Text] = ()
    ) -> Self:
        """Correct what a concept matches, and return this model.

        A `yes` text has some passage about the concept, and a `no` text has none. The texts
        themselves are not kept. Teaching can go on at any time, also after loading.
        """
        self._attachment = revising.taught(
            self._attachment, concept, self._texts(yes), self._texts(no)
        )
        return self

    @classmethod
    def _restored(cls, folder: Folder, original: Backbone) -> Self:
        return cls(saving.restore(original, folder), folder.manifest["about"])

    @property
    def _backbone(self) -> Backbone:
        return self._attachment.backbone

    def _contents(self, linked: bool) -> Contents:
        return saving.contents(self._attachment, linked)

    def _move(self, device: torch.device) -> None:
        self._attachment = self._attachment.on(device)

    def _edit(
        self,
        attenuate: Factors | None = None,
        multiply: Factors | None = None,
        steer: Factors | None = None,
        cut: int | None = None,
    ) -> AttachedEdit:
        return AttachedEdit(self._at(cut), attenuate, multiply, steer)

    def _findings(self, texts: list[Text], cut: int | None = None) -> explaining.AttachedFindings:
        return explaining.AttachedFindings(self._at(cut), texts)

    def _graph(self) -> AttachedGraph:
        return AttachedGraph(self._attachment)

    def _read(self, texts: str | Iterable[Text], fast: bool) -> Iterator[Reading]:
        total = len(texts) if isinstance(texts, list | pd.Series) else None
        unreadable = rows = 0
        for reading in self._attachment.reader.read(self._stream(texts), fast, total):
            unreadable += int((~reading.passages.readable).sum())
            rows += len(reading.passages.texts)
            yield reading
        if not is_silenced():
            report_unreadable(unreadable, rows)

    def _at(self, cut: int | None) -> Attachment:
        if cut not in (None, *self.cuts):
            raise InputError(f"There is no Concept Layer at cut {cut}, only at {self.cuts}.")
        return self._attachment
