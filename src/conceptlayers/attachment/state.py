"""All that an attached model holds. It never changes: a revision makes another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from conceptlayers.attachment.scores import Embedder
from conceptlayers.attachment.steering import DecoderSettings, Steering
from conceptlayers.backbones.backbone import Backbone, alias
from conceptlayers.backbones.buffers import Buffers
from conceptlayers.tagging.encoder import TransformerEncoder
from conceptlayers.tagging.reader import Reader


class ConceptRows(Buffers):
    """The vectors that score and edit a model, in a row for each concept. Rows are independent."""

    vectors: Tensor  # (concepts, size): a text's score is its centred embedding's cosine with this
    erasers: Tensor  # (concepts, rank, width): a contrast's orthonormal directions, or zeros
    midpoints: Tensor  # (concepts, rank): halfway between a contrast's sides, along those
    steering_vectors: Tensor  # (concepts, steering depths, width)
    probes: Tensor  # the same shape: reads how much of the steering vector a state has
    word_tokens: Tensor  # (concepts, words, tokens): a decoder's `WordList`, and else empty
    word_weights: Tensor  # (concepts, words)

    @classmethod
    def empty(cls) -> Self:
        return cls(**dict.fromkeys(cls.tensor_names(), torch.empty(0)))

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)(**{name: value[list(rows)] for name, value in self.named_buffers()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = {name: [part.get_buffer(name) for part in parts] for name in cls.tensor_names()}
        return cls(**{name: torch.cat(tensors) for name, tensors in columns.items()})


class CorpusStatistics(Buffers):
    """Of the fitted texts' embeddings, so that a concept can be added without the texts."""

    centre: Tensor  # (size,): their mean
    covariance: Tensor  # (size, size): of the centred embeddings, at unit length


@dataclass(frozen=True)
class EditSettings:
    """Where edits act. They are saved with the model."""

    cut: int  # After so many blocks, attention to a passage is scaled by a factor other than 0.
    steering_depths: list[int]
    decoder: DecoderSettings | None = None


@dataclass(frozen=True, eq=False)
class Attachment:
    """The concepts, and the ways by which they read and edit a model.

    Only the models lie on a device. All other tensors are small, and stay on the CPU.
    """

    backbone: Backbone
    reader: Reader  # finds the concepts in passages
    rows: ConceptRows  # in the order of the reader's concepts
    embedder: Embedder  # embeds whole texts and their words from the model's states
    statistics: CorpusStatistics
    steering: Steering
    settings: EditSettings

    @property
    def names(self) -> list[str]:
        return self.reader.names

    @property
    def encoder(self) -> TransformerEncoder:
        """The sentence encoder that reads passages, which may be the model itself."""
        assert isinstance(self.reader.encoder, TransformerEncoder)
        return self.reader.encoder

    def on(self, device: torch.device) -> Self:
        """A copy on a device, which shares this one's memory if that is there already."""
        backbone = alias(self.backbone).to(device)
        encoder = self.encoder.moved(self.backbone, backbone)
        return replace(self, backbone=backbone, reader=replace(self.reader, encoder=encoder))
