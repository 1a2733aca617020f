"""Steering a decoder while it writes, by what its reply has said so far.

A concept's words get a logit bias, and hidden states are clamped along its steering vector. Towards
a concept, both pause once the reply has used its words. Away from one, they never do.

All of it is worked out from the reply's tokens at each step. So it doesn't matter in which order
`generate` asks, as in a beam search, or whether it keeps a cache.
"""

import copy
from collections.abc import Iterator, Sequence
from functools import cache, wraps
from typing import Any

import torch
from torch import Tensor
from transformers import LogitsProcessorList

from conceptlayers.attachment.editing import AttachedEdit
from conceptlayers.attachment.steering import damped
from conceptlayers.attachment.word_lists import WordList
from conceptlayers.backbones.blocks import Route, following
from conceptlayers.backbones.decoder import Generate

# The opening lasts so many tokens into the second sentence. Steered in full from its first token,
# that sentence tends to start with the bare topic, as in "Chemistry and physics may play a role".
_LEAD_IN = 2


def steered_generate(edit: AttachedEdit) -> Generate | None:
    """What stands in for a decoder's own `generate`, unless the edit doesn't steer."""
    return ReplySteering(edit) if edit.steer else None


class ReplySteering:
    """Runs transformers' `generate` under an edit that steers. It serves any number of threads."""

    def __init__(self, edit: AttachedEdit) -> None:
        rows = edit.attachment.rows
        settings = edit.attachment.settings.decoder
        assert edit.steer and settings
        self.settings = settings
        self.visit = edit.steering()
        self.words = [
            WordList.of(rows.word_tokens[column], rows.word_weights[column])
            for column in edit.steer.columns.tolist()
        ]
        # (1, concepts), or a row for each prompt
        strengths = torch.atleast_2d(edit.steer.values).cpu()
        self.strengths: list[list[float]] = strengths.tolist()
        self.biases: list[list[float]] = torch.where(
            strengths > 0,
            settings.word_bonus * damped(strengths),
            settings.word_penalty * strengths,
        ).tolist()
        decode = edit.backbone.tokenizer.decode
        ends = set(settings.sentence_ends)
        self.ends_sentence = cache(lambda token: not ends.isdisjoint(decode([token])))

    def __call__(
        self,
        model: Any,
        inputs: Tensor | None = None,
        generation_config: Any = None,
        logits_processor: Any = None,
        *arguments: Any,
        **options: Any,
    ) -> Any:
        prompts = options.get("input_ids") if inputs is None else inputs
        start = 0 if prompts is None else prompts.shape[1]
        multipliers: Tensor | None = None

        @wraps(model.prepare_inputs_for_generation)  # `generate` reads its signature.
        def prepare(input_ids: Tensor, *more: Any, **named: Any) -> Any:
            """Only here is all of a text known just before the model reads its last tokens."""
            nonlocal multipliers
            prepared = model.prepare_inputs_for_generation(input_ids, *more, **named)
            read = prepared.get("inputs_embeds")
            count = (prepared["input_ids"] if read is None else read).shape[1]
            replies = input_ids[:, start:].tolist()
            multipliers = self._token_multipliers(replies, count).to(model.device)
            return prepared

        def visit(depth: int, states: Tensor) -> Tensor:
            assert multipliers is not None
            return self.visit(depth, states, multipliers)

        def bias(input_ids: Tensor, logits: Tensor) -> Tensor:
            return logits + self._word_biases(input_ids[:, start:].tolist(), logits)

        own = copy.copy(model)  # It shares all but the one method, which other calls mustn't get.
        own.prepare_inputs_for_generation = prepare
        processors = LogitsProcessorList([bias, *(logits_processor or [])])
        with following(Route(visit)):
            return type(model).generate(
                own, inputs, generation_config, processors, *arguments, **options
            )

    def multiplier(self, reply: Sequence[int], concept: int, strength: float) -> float:
        """The share of a concept's steering that the reply's next token gets, from 0 to 1."""
        if strength < 0:
            return 1.0
        settings = self.settings
        words = self.words[concept]
        said = sum(
            words.weight_before(reply, len(reply) - age) * (1 - age / settings.recovery_tokens)
            for age in range(min(len(reply), settings.recovery_tokens))
        )
        has_opened = any(map(self.ends_sentence, reply[settings.opening_tokens : -_LEAD_IN]))
        return max(0.0, 1 - said / strength) * (1.0 if has_opened else settings.opening_share)

    def _token_multipliers(self, replies: list[list[int]], count: int) -> Tensor:
        """(replies, count, concepts): `multiplier` at the last tokens, the prompt's included."""
        shape = (len(replies), count, len(self.words))
        multipliers = torch.zeros(shape) if self.settings.spares_prompt else torch.ones(shape)
        for row, concept, strength, _ in self._steered(len(replies)):
            reply = replies[row]
            for back in range(min(count, len(reply))):
                multipliers[row, -1 - back, concept] = self.multiplier(
                    reply[: len(reply) - back], concept, strength
                )
        return multipliers

    def _word_biases(self, replies: list[list[int]], logits: Tensor) -> Tensor:
        """What is added to the (replies, vocabulary) logits of the next tokens."""
        biases = torch.zeros(logits.shape)
        for row, concept, strength, bias in self._steered(len(replies)):
            if bias := bias * self.multiplier(replies[row], concept, strength):
                for tokens, weights in self.words[concept].completions(replies[row]):
                    biases[row].index_add_(0, tokens, weights, alpha=bias)
        return biases.to(logits)

    def _steered(self, replies: int) -> Iterator[tuple[int, int, float, float]]:
        """Yield each reply's row with each concept that steers it, its strength and its bias."""
        for row in range(replies):
            own = row * len(self.strengths) // replies  # A prompt may have several, side by side.
            for concept, strength in enumerate(self.strengths[own]):
                if strength:
                    yield row, concept, strength, self.biases[own][concept]
