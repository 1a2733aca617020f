"""`AttachedModel`: what `attach` returns."""

import copy
import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self

import pandas as pd
import torch
from torch.nn.functional import normalize

from conceptlayers.attachment import explaining, migration, revising, saving
from conceptlayers.attachment.control_vector import export_control_vector
from conceptlayers.attachment.editing import AttachedEdit
from conceptlayers.attachment.onnx_graph import AttachedGraph
from conceptlayers.attachment.replies import steered_generate
from conceptlayers.attachment.scores import embed_texts, word_table
from conceptlayers.attachment.state import Attachment
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.blocks import Route
from conceptlayers.backbones.decoder import Prompts
from conceptlayers.backbones.lending import decoder_of, lend
from conceptlayers.backbones.texts import Text, index_of
from conceptlayers.edits import Factors
from conceptlayers.errors import InputError, check_positive
from conceptlayers.explanation import Explanation
from conceptlayers.formats.folder import Folder
from conceptlayers.formats.writing import Contents
from conceptlayers.io.files import output_path
from conceptlayers.model import ConceptModel
from conceptlayers.tagger.methods import Tagging
from conceptlayers.tagger.tagger import Tagger
from conceptlayers.tagging.explaining import explanations
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.revising import Revision


class AttachedModel(Tagging, ConceptModel):
    """A model with a tagger beside it. Until a concept is edited, it gives the original's output.

    It has all of the tagger's methods. `attenuate` and audits act on the passages that those find.
    """

    form = "attachment"

    def __init__(self, attachment: Attachment, about: dict[str, Any]) -> None:
        super().__init__(about)
        self._attachment = attachment

    @property
    def tagger(self) -> Tagger:
        """Its concepts as a `Tagger`, which can be saved alone. A change to either is in both."""
        return _SharedTagger(self)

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

    def explain(self, text: Text, k: int = 5, *, cut: int | None = None) -> Explanation:
        check_positive(k=k)
        (explanation,) = explanations(self._at(cut).reader, [self._one(text)], k)
        return explanation

    def concept_scores(
        self, texts: str | Iterable[Text], *, cut: int | None = None, batch_size: int | None = None
    ) -> pd.DataFrame:
        """For each text (row), its cosine with each concept (column). 0.3 is a clear sign.

        A score says how much the whole text is about a concept. `tag` says whether any part is.
        """
        attachment = self._at(cut)
        centred = embed_texts(
            attachment.backbone, attachment.embedder, self._texts(texts), batch_size
        )
        scores = normalize(centred) @ attachment.rows.vectors.T
        return pd.DataFrame(scores.numpy(), index_of(texts), attachment.names)

    def word_scores(self, text: Text, *, cut: int | None = None) -> pd.DataFrame:
        attachment = self._at(cut)
        vectors = attachment.rows.vectors
        return word_table(
            attachment.backbone, attachment.embedder, self._one(text), vectors, attachment.names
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

    @property
    def _reader(self) -> Reader:
        return self._attachment.reader

    def _revise(self, revision: Revision) -> Self:
        self._attachment = revising.revised(self._attachment, revision)
        return self

    _stream = ConceptModel._stream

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

    def _at(self, cut: int | None) -> Attachment:
        if cut not in (None, *self.cuts):
            raise InputError(f"There is no Concept Layer at cut {cut}, only at {self.cuts}.")
        return self._attachment


class _SharedTagger(Tagger):
    """The tagger of an attached model. It keeps no concepts of its own."""

    def __init__(self, model: AttachedModel) -> None:
        super().__init__(model._reader, model._about)
        self._model = model

    @property
    def _reader(self) -> Reader:
        return self._model._reader

    def _revise(self, revision: Revision) -> Self:
        self._model._revise(revision)
        return self

    def __copy__(self) -> Self:
        """A change to the copy must leave this tagger as it is, and so this tagger's model."""
        other = type(self)(copy.copy(self._model))
        other._seen = self._seen
        return other

    def _saver(self, link_original: bool | None) -> Callable[[Path], dict[str, Any]]:
        if migration.is_mapped(self._reader):  # It reads through the model, so that is saved.
            return self._model._saver(link_original)
        return super()._saver(link_original)

    def _check_replaceable(self, place: Path | str, manifest: dict[str, Any] | None) -> None:
        if migration.is_mapped(self._reader):
            return self._seen.check(place, manifest, self._answers)
        super()._check_replaceable(place, manifest)
