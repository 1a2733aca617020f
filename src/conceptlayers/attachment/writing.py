"""The passages that a decoder writes on a concept, and its states on them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from conceptlayers.attachment.steering import Raising
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.tokens import Tokens
from conceptlayers.hardware import seeded
from conceptlayers.io.progress import progress

# The depths that are steered, as shares of the model's.
_DEPTHS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# A heading that asks for the topic, and the passage's first word, which starts it off as prose.
_FRAMES = (
    ("Topic: {}\n\n", "The"),
    ('From an encyclopedia, in the category "{}":\n\n', "The"),
    ("Latest news on {}:\n\n", "A"),
    ("An article about {}.\n\n", "In"),
)
_GENERAL_TOPICS = (
    "history family science money travel education art government nature technology sport law "
    "language work cities entertainment"
)
_PASSAGES_A_FRAME = 6
_TOKENS = 32  # of a passage, and of a text's opening that is read
_BATCH = 96
NEAREST = 16  # A concept's direction comes from so many passages, and so many texts.
_AXES = 64
# A token beside a number or a punctuation mark counts this much in a mean. Its state tells of the
# texts' layout, such as dates in brackets, and steering towards that would wreck the prose.
_LAYOUT_WEIGHT = 0.01


def steering_depths(blocks: int) -> list[int]:
    return sorted({min(round(share * blocks), blocks - 1) for share in _DEPTHS})


@dataclass(frozen=True)
class _TextStates:
    """A text's states, without its first token and other sinks."""

    states: Tensor  # (tokens, depths, width)
    weights: Tensor  # (tokens,): 1 in running prose, and else `_LAYOUT_WEIGHT`


@dataclass
class Writer:
    """Has a decoder write passages, and reads its states on them. Nothing is done twice."""

    model: Backbone
    seed: int = 0
    _passages: dict[tuple[str, int], list[str]] = field(default_factory=dict)
    _sums: dict[str, tuple[Tensor, float]] = field(default_factory=dict)

    def general(self, per_frame: int = 1) -> list[str]:
        """Passages on a spread of everyday topics."""
        return self._write(_GENERAL_TOPICS.split(), per_frame)

    def about(self, topics: Sequence[str]) -> list[list[str]]:
        """Some passages on each topic. They don't depend on the other topics."""
        return [self._write([topic], _PASSAGES_A_FRAME) for topic in progress(topics, "writing")]

    def raising(self) -> Raising:
        """The statistics of the model's states on general topics."""
        read = self._read(self.general())
        states = torch.cat([text.states for text in read])
        centred = (states - states.mean(0)).transpose(0, 1)
        _, singular_values, axes = torch.linalg.svd(centred, full_matrices=False)
        variances = singular_values.square()
        count = min(_AXES, self.model.width // 2)
        elsewhere = variances[:, count:].sum(1, keepdim=True) / (self.model.width - count)
        return Raising(
            mean=self.mean_state(self.general()),
            spread=centred.norm(dim=-1).median(1).values,
            axes=axes[:, :count],
            discounts=1 - elsewhere / variances[:, :count],
        )

    def mean_state(self, texts: Sequence[str]) -> Tensor:
        """The (depths, width) mean state of the running prose in the texts' first tokens."""
        self._read([text for text in dict.fromkeys(texts) if text not in self._sums])
        sums, weights = zip(*(self._sums[text] for text in texts), strict=True)
        return torch.stack(sums).sum(0) / (sum(weights) or 1)

    def mean_of_all_tokens(self, texts: Sequence[str]) -> Tensor:
        """As `mean_state`, for texts that differ in one word, which may come before a full stop."""
        return torch.cat([text.states for text in self._read(texts)]).mean(0)

    def mean_of_nearest(self, texts: Sequence[str], similarities: Tensor) -> Tensor:
        """The mean state of the texts with the highest (texts,) similarities."""
        return self.mean_state([texts[place] for place in similarities.topk(NEAREST).indices])

    def _write(self, topics: Sequence[str], per_frame: int) -> list[str]:
        key = ("\n".join(topics), per_frame)
        if key not in self._passages:
            starts = [
                (h.format(topic), word) for topic in topics for h, word in _FRAMES * per_frame
            ]
            sampling = {"do_sample": True, "temperature": 1.0, "top_k": 20, "top_p": 1.0}
            lengths = {"min_new_tokens": _TOKENS, "max_new_tokens": _TOKENS}
            task: Any = self.model.task
            with seeded(self.seed, self.model.device):
                rests = task.generate(list(map("".join, starts)), _BATCH, **sampling, **lengths)
            self._passages[key] = [
                word + rest for (_, word), rest in zip(starts, rests, strict=True)
            ]
        return self._passages[key]

    @torch.no_grad()
    def _read(self, texts: Sequence[str]) -> list[_TextStates]:
        """Run the model on the texts' first tokens, and remember each text's weighted sum."""
        model = self.model
        depths = steering_depths(model.depth)
        ids = list(model.token_ids(texts, _TOKENS))
        found = {}
        for batch in model.batches(Tokens.pack(ids)):
            states = model.states(batch, depths)
            sinks = torch.stack([model.sinks(depth, states[depth]) for depth in depths]).any(0)
            stacked = torch.stack([states[depth].float() for depth in depths], 2)
            for place, row in enumerate(batch.rows.tolist()):
                real = batch.mask[place]
                kept = ~sinks[place, real].cpu()
                kept[0] = False
                weights = _prose_weights(model.tokenizer.batch_decode([[i] for i in ids[row]]))
                text = _TextStates(stacked[place, real].cpu()[kept], weights[kept])
                weighted_sum = torch.einsum("t,tdw->dw", text.weights, text.states)
                self._sums[texts[row]] = (weighted_sum, float(text.weights.sum()))
                found[row] = text
        return [found[row] for row in range(len(texts))]


def _prose_weights(tokens: Sequence[str]) -> Tensor:
    """Weigh a text's tokens. A state tells of its own token, and of the one that comes next."""
    layout = torch.tensor([*map(_is_layout, tokens), False])
    return torch.where(layout[:-1] | layout[1:], _LAYOUT_WEIGHT, 1.0)


def _is_layout(token: str) -> bool:
    """Whether a token is blank, or holds a digit or a punctuation mark of any script."""
    return token.isspace() or any(unicodedata.category(letter)[0] in "NP" for letter in token)
