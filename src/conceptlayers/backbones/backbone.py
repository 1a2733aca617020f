"""A model, opened up: its task, its blocks, and the way from texts to its batches."""

import copy
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.blocks import Route, Visit, following, gate_blocks
from conceptlayers.backbones.tasks import Inputs, Task
from conceptlayers.backbones.texts import Text, call_tokenizer, clipped, twin
from conceptlayers.backbones.tokens import Rows, Tokens, length_batches
from conceptlayers.errors import check_positive
from conceptlayers.hardware import Precision, uses_bfloat16
from conceptlayers.io.progress import progress

_TEXTS_AT_ONCE = 1024
_SPARE_TOKENS = 8
_TRIAL = ["The home side won the match in extra time.", "Two more words"]

Result = TypeVar("Result")
Module = TypeVar("Module", bound=nn.Module)


def alias(model: Module) -> Module:
    """A copy on the same memory. Changing its device or settings leaves `model` as it is."""
    twins: dict[int, Any] = {id(p): nn.Parameter(p.data, False) for p in model.parameters()}
    tokenizers = (part.tokenizer for part in model.modules() if isinstance(part, Task))
    return copy.deepcopy(model, twins | {id(each): twin(each) for each in tokenizers})


class Backbone(nn.Module):
    """Any model that is a plain stack of blocks. What depends on its kind is in `task`."""

    def __init__(self, task: Task, precision: Precision = "auto") -> None:
        super().__init__()
        self.task = task
        self.precision: Precision = "float32"  # for the trials
        self._openings: dict[str, list[int]] = {}
        (self._markers,) = self.token_ids([""])
        trial = self.batch(self.tokenize(_TRIAL), np.arange(2))
        self._blocks_path = gate_blocks(self.base, trial.inputs)
        with torch.no_grad():
            states = self.states(trial, range(self.depth + 1))
        # The length of an ordinary token's state, at each depth.
        self.typical_lengths = [
            float(x[trial.body].float().norm(dim=1).median()) for x in states.values()
        ]
        self.precision = precision

    @property
    def model(self) -> Any:
        """The model as its own library knows it."""
        return self.task.model

    @property
    def tokenizer(self) -> Any:
        return self.task.tokenizer

    @property
    def base(self) -> Any:
        """The transformers model, without a head."""
        return self.task.base

    @property
    def blocks(self) -> nn.ModuleList:
        blocks: nn.ModuleList = self.base.get_submodule(self._blocks_path)
        return blocks

    @property
    def depth(self) -> int:
        """The number of blocks."""
        return len(self.blocks)

    @property
    def width(self) -> int:
        """The size of a token's state."""
        return int(self.base.config.hidden_size)

    @property
    def device(self) -> torch.device:
        return torch.device(self.base.device)

    @property
    def semantic_depth(self) -> int:
        """The depth at which states best tell what a text is about."""
        return self.task.semantic_depth(self.depth)

    def fork(self, cut: int) -> Self:
        """A copy whose suffix can be changed. All its other weights share this model's memory."""
        own = {id(parameter) for parameter in self.blocks[cut:].parameters()}
        shared = [self.tokenizer, *(p for p in self.parameters() if id(p) not in own)]
        return copy.deepcopy(self, {id(part): part for part in shared})

    def as_encoded(self, text: Text) -> Text:
        """The text with the prompt that `encode` gives it, since a head was fitted on that.

        Scores are read from `prompted`, which differs where a model expects a prompt that its
        `encode` doesn't add, as E5 and most decoders do.
        """
        return self.task.default_prompt + text if isinstance(text, str) else text

    def prompt_for(self, text: Text) -> str:
        """The model's usual prompt, unless the text brings one."""
        prompts = self.task.prompts
        if not isinstance(text, str) or text.startswith(tuple(filter(None, prompts))):
            return ""
        return prompts[0]

    def prompted(self, text: Text) -> Text:
        """The text as scores are read from it."""
        return self.prompt_for(text) + text if isinstance(text, str) else text

    def clipped(self, text: Text) -> Text:
        """The text without most of what lies past the model's reach."""
        return clipped(self.tokenizer, text, self.task.max_length)

    def windows(self, text: Text) -> list[tuple[int, Text]]:
        """Parts that cover a text and each fit into the model, with the place of each.

        A text that fits is its own only part, and so is a pair, which must be read together.
        """
        room = self.task.max_length - len(self._markers)
        if not isinstance(text, str) or len((self.prompt_for(text) + text).encode()) < room:
            return [(0, text)]
        plain = {"add_special_tokens": False, "return_offsets_mapping": True, "verbose": False}
        encoded = call_tokenizer(self.tokenizer, [self.prompt_for(text), text], **plain)
        prompt, offsets = encoded["offset_mapping"]
        room -= len(prompt)
        if len(offsets) <= room:
            return [(0, text)]
        starts = [0]
        token = 0
        while len(offsets) - token > room:
            # A part starts with a whole word if it can, and the spare tokens allow for a cut one.
            last = token + max(1, room - _SPARE_TOKENS)
            earlier = range(last, max(token, last - _SPARE_TOKENS), -1)
            token = next((t for t in earlier if text[offsets[t][0] - 1].isspace()), last)
            starts.append(offsets[token][0])
        return [(start, text[start:end]) for start, end in pairwise([*starts, len(text)])]

    def token_ids(self, texts: Iterable[Text], limit: int | None = None) -> Iterator[list[int]]:
        """Each text's ids, cut to `limit` tokens or else to what the model reads."""
        for encoded in self._encoded(texts, limit):
            yield from encoded["input_ids"]

    def tokenize(self, texts: Iterable[Text], budget: int | None = None) -> Tokens:
        """Tokenise as the model does. With a budget of tokens, stop at the text that uses it up."""
        ids: list[Any] = []
        types: list[Any] = []
        total = 0
        for encoded in self._encoded(texts):
            ids += [np.asarray(row, np.int32) for row in encoded["input_ids"]]
            types += [np.asarray(row, np.int8) for row in encoded.get("token_type_ids", [])]
            total += sum(map(len, encoded["input_ids"]))
            if budget is not None and total >= budget:
                break
        tokens = Tokens.pack(ids, types)
        return tokens if budget is None else tokens.head(tokens.rows_within(budget - 1) + 1)

    def batch(self, tokens: Tokens, rows: Rows) -> Batch:
        """Some rows of `tokens`, padded on the right and on the model's device."""
        positions, mask = tokens.locate(rows)
        arrays = {
            "input_ids": np.full(mask.shape, self.task.blank_token, np.int64),
            "attention_mask": mask.astype(np.int64),
        }
        arrays["input_ids"][mask] = tokens.ids[positions]
        if tokens.types is not None:
            arrays["token_type_ids"] = np.zeros(mask.shape, np.int64)
            arrays["token_type_ids"][mask] = tokens.types[positions]
        inputs = {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}
        return self.batch_of(inputs, rows)

    def batch_of(self, inputs: Inputs, rows: Rows | None = None) -> Batch:
        """A batch of inputs that are already padded."""
        ids = inputs["input_ids"]
        body = inputs["attention_mask"].bool()
        for marker in self._markers:
            body = body & (ids != marker)
        places = torch.arange(ids.shape[1], device=ids.device)
        prompt = torch.zeros_like(body)
        for opening in map(self._opening, filter(None, self.task.prompts)):
            start = nn.functional.pad(ids, (0, len(opening)))[:, : len(opening)]
            prompted = (start == ids.new_tensor(opening)).all(1, keepdim=True)
            prompt = prompt | (prompted & (places < len(opening)))
        rows = np.empty(0, np.int64) if rows is None else rows
        unpooled = None if self.task.pools_prompts else prompt
        return Batch(rows, inputs, body & ~prompt, unpooled=unpooled)

    def batches(self, tokens: Tokens, batch_size: int | None = None) -> Iterator[Batch]:
        """Batches of similar length that cover the texts.

        Each has `batch_size` texts, or else as many as make a fixed number of tokens.
        """
        if batch_size is None:
            groups = length_batches(tokens.lengths)
        else:
            check_positive(batch_size=batch_size)
            groups = length_batches(tokens.lengths, tokens=None, texts=batch_size)
        for rows in progress(list(groups), "reading texts"):
            yield self.batch(tokens, rows)

    def sinks(self, depth: int, states: Tensor) -> Tensor:
        """Which of the (batch, length, width) states at a depth are attention sinks.

        Models that don't normalise between blocks, such as ModernBERT and most decoders, park idle
        attention on a few tokens. Their states are up to 100 times as long as the others, and say
        nothing of the text. They would swamp any statistic, so layers and welds leave them alone.
        """
        lengths: Tensor = states.float().norm(dim=-1)
        return lengths > self.task.sink_length * self.typical_lengths[depth]

    def carried(self, batch: Batch, depth: int, states: Tensor) -> Batch:
        """The batch with its states at `depth`, and with the attention sinks among them marked."""
        return batch.at(depth, states, self.sinks(depth, states))

    @cached_property
    @torch.no_grad()
    def weighs_tokens(self) -> bool:
        """Whether a route's weights work: a weight of 0 must hide a token as padding does."""
        if self.task.generates:  # The mask that the weights go into would have to be causal.
            return False
        batch = self.batch(self.tokenize(_TRIAL), np.arange(1))
        kept = torch.ones_like(batch.ids)
        kept[0, 2] = 0
        padded = self.batch_of(batch.inputs | {"attention_mask": kept})
        expected = self.states(padded, [self.depth], Route())[self.depth]
        try:
            found = self.states(batch, [self.depth], Route(weights=kept.float()))[self.depth]
        except (TypeError, ValueError, RuntimeError):
            return False
        errors = (found - expected).norm(dim=-1) / expected.norm(dim=-1)
        return bool(errors[kept.bool()].max() < 1e-2)

    def route(self, batch: Batch, visit: Visit | None = None) -> Route:
        """The route that carries a batch on from where it is."""
        bfloat16 = uses_bfloat16(batch.ids.device, self.precision)
        route = Route(start=batch.depth, known=batch.known, bfloat16=bfloat16)
        route.visit = visit or route.visit
        return route

    def run(
        self,
        call: Callable[[Inputs], Result],
        batch: Batch,
        route: Route | None = None,
        only: Tensor | None = None,
    ) -> Result:
        """Call one of the task's methods, such as `embed`, on a batch.

        With a (batch, length) mask `only`, the head gets just those tokens, as one text. That
        spares a masked LM the whole vocabulary's logits at every other token.
        """
        route = route or self.route(batch)
        visit = route.visit

        def narrowed(depth: int, states: Tensor) -> Tensor:
            states = visit(depth, states)
            return states[only][None] if depth == self.depth else states

        if only is not None:
            route.visit = narrowed
        with following(route):
            return call(batch.inputs)

    def states(
        self, batch: Batch, depths: Collection[int], route: Route | None = None
    ) -> dict[int, Tensor]:
        """The (batch, length, width) states at some depths, from a pass that ends at the last."""
        if batch.known is not None and set(depths) == {batch.depth}:
            return {batch.depth: batch.known}
        route = route or self.route(batch)
        route.record = depths
        route.stop = max(depths)
        with following(route):
            self.base(**batch.inputs)
        return route.recorded

    def _encoded(self, texts: Iterable[Text], limit: int | None = None) -> Iterator[Any]:
        longest = limit or self.task.max_length
        remaining = (clipped(self.tokenizer, text, longest) for text in texts)
        while part := list(islice(remaining, _TEXTS_AT_ONCE)):
            encoded = call_tokenizer(self.tokenizer, part, truncation=True, max_length=longest)
            # A model can't run on nothing, and some tokenizers add no marker to an empty text.
            encoded["input_ids"] = [ids or [self.task.blank_token] for ids in encoded["input_ids"]]
            yield encoded

    def _opening(self, prompt: str) -> list[int]:
        """The ids with which a text starts if it has this prompt."""
        if prompt not in self._openings:
            (ids,) = self.token_ids([prompt.strip()])
            closed = len(ids) > 1 and ids[-1] == self._markers[-1]
            self._openings[prompt] = ids[:-1] if closed else ids
        return self._openings[prompt]
