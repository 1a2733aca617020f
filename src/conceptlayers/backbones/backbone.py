"""A model with its task and its blocks, and the tokenising and batching of texts for it."""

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
from conceptlayers.backbones.texts import Text, call_tokenizer, clipped, parts_of, tokenizer_view
from conceptlayers.backbones.tokens import Rows, Tokens, length_batches
from conceptlayers.errors import check_positive
from conceptlayers.hardware import Precision, uses_bfloat16
from conceptlayers.io.progress import progress

_TEXTS_AT_ONCE = 1024
# What a model raises on arguments that it wasn't made for.
_UNFIT = (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)

Result = TypeVar("Result")
Module = TypeVar("Module", bound=nn.Module)


def alias(model: Module) -> Module:
    """A copy on the same memory. Changing its device or settings leaves `model` as it is."""
    shared: dict[int, Any] = {id(p): nn.Parameter(p.data, False) for p in model.parameters()}
    tokenizers = (part.tokenizer for part in model.modules() if isinstance(part, Task))
    return copy.deepcopy(model, shared | {id(each): tokenizer_view(each) for each in tokenizers})


class Backbone(nn.Module):
    """Any model that is a plain stack of blocks. What depends on its kind is in `task`."""

    def __init__(self, task: Task, precision: Precision = "auto") -> None:
        super().__init__()
        self.task = task
        self.precision: Precision = "float32"  # for the checks below
        self._openings: dict[str, tuple[list[int], int]] = {}
        frame = task.frame()
        self._closing, self._trims = frame.closing, frame.trims  # of a chat template
        self._closing_ids = self.plain_ids(frame.closing) if frame.closing else []
        (self._special_ids,) = self.token_ids([""]) if frame.closing is None else ([],)
        trial = self.trial()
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

    def trial(self) -> Batch:
        """A test batch of two texts, for checks of the model. The second is padded."""
        rules = self.task.rules
        return self.batch(self.tokenize([rules.trial, rules.short_trial]), np.arange(2))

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
        return self.after(self.task.default_prompt, text)[0]

    def has_prompt(self, text: Text) -> bool:
        """Whether a text brings one of the model's prompts."""
        return parts_of(text)[0].startswith(tuple(filter(None, self.task.prompts)))

    def prompt_for(self, text: Text) -> str:
        """The model's usual prompt, unless the text brings one."""
        usual = self.task.prompts[0]
        return "" if not usual or self.has_prompt(text) else usual

    def prompted(self, text: Text) -> Text:
        """The text as scores are read from it."""
        return self.after(self.prompt_for(text), text)[0]

    def after(self, prompt: str, text: Text) -> tuple[Text, int]:
        """A text, or a pair's first, after a prompt. And how many characters that has moved it."""
        first = parts_of(text)[0]
        joined = prompt + (first.lstrip() if self._trims else first)
        return joined if isinstance(text, str) else (joined, text[1]), len(joined) - len(first)

    def clipped(self, text: Text) -> Text:
        """The text without most of what the model would truncate."""
        return clipped(self.tokenizer, text, self.task.max_length)

    def windows(self, text: Text) -> list[tuple[int, Text]]:
        """Parts that cover a text and each fit into the model, with the place of each.

        A text that fits is its own only part, and so is a pair, which must be read together.
        """
        room = self.task.max_length - len(self._special_ids) - len(self._closing_ids)
        if not isinstance(text, str) or len((self.prompt_for(text) + text).encode()) < room:
            return [(0, text)]
        plain = {"add_special_tokens": False, "return_offsets_mapping": True, "verbose": False}
        encoded = call_tokenizer(self.tokenizer, [self.prompt_for(text), text], **plain)
        prompt, offsets = encoded["offset_mapping"]
        room -= len(prompt)
        if len(offsets) <= room:
            return [(0, text)]
        spare = self.task.rules.spare_tokens
        starts = [0]
        token = 0
        while len(offsets) - token > room:
            # A part starts with a whole word if it can, and the spare tokens allow for a cut one.
            last = token + max(1, room - spare)
            earlier = range(last, max(token, last - spare), -1)
            token = next((t for t in earlier if text[offsets[t][0] - 1].isspace()), last)
            starts.append(offsets[token][0])
        return [(start, text[start:end]) for start, end in pairwise([*starts, len(text)])]

    def token_ids(self, texts: Iterable[Text], limit: int | None = None) -> Iterator[list[int]]:
        """Each text's ids, cut to `limit` tokens or else to what the model reads."""
        for encoded in self.encoded(texts, limit):
            yield from encoded["input_ids"]

    def plain_ids(self, text: str) -> list[int]:
        """The ids of a piece of a text, with no special tokens."""
        return list(call_tokenizer(self.tokenizer, text, add_special_tokens=False)["input_ids"])

    def tokenize(self, texts: Iterable[Text], budget: int | None = None) -> Tokens:
        """Tokenise as the model does. With a budget of tokens, stop at the text that uses it up."""
        ids: list[Any] = []
        types: list[Any] = []
        total = 0
        for encoded in self.encoded(texts):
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
        for special in self._special_ids:
            body = body & (ids != special)
        places = torch.arange(ids.shape[1], device=ids.device)
        if self._closing_ids:
            body = body & (places < body.sum(1, keepdim=True) - len(self._closing_ids))
        prompt = torch.zeros_like(body)
        unpooled = torch.zeros_like(body)
        for opening, counted in map(self._opening, filter(None, self.task.prompts)):
            start = nn.functional.pad(ids, (0, len(opening)))[:, : len(opening)]
            prompted = (start == ids.new_tensor(opening)).all(1, keepdim=True)
            prompt = prompt | (prompted & (places < len(opening)))
            unpooled = unpooled | (prompted & (places < counted))
        rows = np.empty(0, np.int64) if rows is None else rows
        return Batch(
            rows, inputs, body & ~prompt, unpooled=None if self.task.pools_prompts else unpooled
        )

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
        return lengths > self.task.rules.sink_length * self.typical_lengths[depth]

    def carried(self, batch: Batch, depth: int, states: Tensor) -> Batch:
        """The batch with its states at `depth`, and with the attention sinks among them marked."""
        return batch.at(depth, states, self.sinks(depth, states))

    @cached_property
    @torch.no_grad()
    def weighs_tokens(self) -> bool:
        """Whether a route's weights work: a weight of 0 must hide a token as padding does."""
        padded = self.trial()
        return all(map(self._hides_by_weight, [padded, padded.take([0])]))

    @cached_property
    @torch.no_grad()
    def forgets_tokens(self) -> bool:
        """Whether later blocks depend on a text only through the states, as a bottleneck needs.

        Some get an earlier block's keys or position bias, or an embedding of each token.
        """
        batch = self.trial()
        cut = self.depth - 1
        states = self.states(batch, [cut, self.depth], Route())
        # Padding stays where it is, since some models count positions by it.
        ids = torch.where(batch.body, batch.ids[0, batch.body[0]][0], batch.ids)
        others = self.batch_of(batch.inputs | {"input_ids": ids})
        try:
            found = self.states(others, [self.depth], Route(start=cut, known=states[cut]))
        except _UNFIT:
            return False
        return found[self.depth][batch.mask].allclose(states[self.depth][batch.mask], atol=1e-4)

    def route(self, batch: Batch, visit: Visit | None = None) -> Route:
        """The route that resumes a batch's forward pass from the depth of its states."""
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

    def encoded(self, texts: Iterable[Text], limit: int | None = None) -> Iterator[Any]:
        """What the tokenizer makes of texts that have their prompts, for many at a time."""
        longest = limit or self.task.max_length
        options = {"add_special_tokens": self._closing is None, "max_length": longest}
        remaining = (self._closed(clipped(self.tokenizer, text, longest)) for text in texts)
        while part := list(islice(remaining, _TEXTS_AT_ONCE)):
            encoded = call_tokenizer(self.tokenizer, part, truncation=True, **options)
            for ids in encoded["input_ids"]:
                if not ids:  # A model needs a token, and some tokenizers add none of their own.
                    ids.append(self.task.blank_token)
                elif self._closing_ids and len(ids) == longest:  # The template's end was cut off.
                    ids[-len(self._closing_ids) :] = self._closing_ids[-longest:]
            yield encoded

    def _closed(self, text: Text) -> Text:
        if self._closing is None or not isinstance(text, str):
            return text
        is_bare = text in self.task.prompts  # A template's own last line break isn't trimmed.
        return (text.rstrip() if self._trims and not is_bare else text) + self._closing

    def _opening(self, prompt: str) -> tuple[list[int], int]:
        """The ids with which a text starts if it has this prompt, and how many go unpooled.

        A prompt's last space joins the text's first word. sentence-transformers counts it as a
        token all the same, where it is one by itself.
        """
        if prompt not in self._openings:
            if self._closing is None:
                ids, whole = map(self._unclosed, self.token_ids([prompt.strip(), prompt]))
            else:
                ids = whole = self.plain_ids(prompt.rstrip(" "))
            self._openings[prompt] = ids, len(whole if self.task.rules.follows_library else ids)
        return self._openings[prompt]

    def _unclosed(self, ids: list[int]) -> list[int]:
        return ids[:-1] if len(ids) > 1 and ids[-1] == self._special_ids[-1] else ids

    def _hides_by_weight(self, batch: Batch) -> bool:
        def last(batch: Batch, route: Route) -> Tensor:
            return self.states(batch, [self.depth], route)[self.depth][kept.bool()].float()

        def weigh_late(depth: int, states: Tensor) -> Tensor:
            late.weights = weights if depth == self.depth - 1 else None
            return states

        weights = torch.ones_like(batch.ids, dtype=torch.float32)
        weights[0, 2] = 0
        kept = batch.mask.long() * weights.long()
        late = Route(weigh_late)
        plain = last(batch, Route())
        expected = last(self.batch_of(batch.inputs | {"attention_mask": kept}), Route())
        try:
            found, found_late = last(batch, Route(weights=weights)), last(batch, late)
        except _UNFIT:
            return False
        # Weights start after the first block, and in some models only that one reads the mask.
        is_exact = (found - expected).norm() < 0.05 * (plain - expected).norm()
        return bool(is_exact and (found_late - plain).norm() > 1e-3 * (plain - expected).norm())
