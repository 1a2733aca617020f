"""Finding a model's blocks, and reaching between them while the model runs its own `forward`.

Depth `d` means the states after `d` blocks: depth 0 is the embeddings, and the cut 5|6 is depth 5.

Each block's `forward` is wrapped in a *gate*, which does nothing unless its thread follows a
`Route`: a plan for one forward pass, which may read or change the hidden states between blocks,
skip the first blocks, or stop early. The model still makes its own positions, masks and final norm,
so no code here knows its family.
"""

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from conceptlayers.errors import InputError, first_line

# A hook between blocks: from a depth and its (batch, length, width) states, to the states to use.
Visit = Callable[[int, Tensor], Tensor]


class _Stop(Exception):
    """Ends a model's `forward` at its route's `stop`."""


@dataclass
class Route:
    """What happens between the blocks, in one call of a model."""

    visit: Visit = lambda depth, states: states
    start: int = 0  # The blocks before this depth are skipped,
    known: Tensor | None = None  # as these are the states there.
    stop: int | None = None
    record: Collection[int] = ()  # The states at these depths, before their visit,
    recorded: dict[int, Tensor] = field(default_factory=dict)  # are kept here.
    bfloat16: bool = False
    # With these (batch, length) weights, attention to each token is scaled by its own.
    weights: Tensor | None = None

    def arrive(self, depth: int, states: Tensor) -> Tensor:
        """The states with which the model goes on from `depth`."""
        if depth == self.start and self.known is not None:
            states = self.known
        if depth in self.record:
            self.recorded[depth] = states
        if depth == self.stop:
            raise _Stop
        return self.visit(depth, states)


_ROUTE: ContextVar[Route | None] = ContextVar("route", default=None)


@contextmanager
def following(route: Route) -> Iterator[None]:
    """Make this thread's call of a gated model take `route`. Other threads don't notice."""
    token = _ROUTE.set(route)
    try:
        yield
    except _Stop:
        pass
    finally:
        _ROUTE.reset(token)


@dataclass(eq=False, repr=False)
class _Gate:
    """Stands in for one block's `forward`. Unlike a hook, it can also skip the block."""

    block: nn.Module
    depth: int
    last: bool
    extras: int | None  # how many values the block returns after its states, if it returns a tuple
    mask_place: int | None  # where the attention mask is among its later positional arguments
    causal: bool  # whether a token attends only to those before it
    standing: Route | None = None  # the default, for a call that brings no route of its own

    def __call__(self, hidden_states: Tensor, *arguments: Any, **options: Any) -> Any:
        forward = type(self.block).forward
        route = _ROUTE.get() or self.standing
        if route is None:
            return forward(self.block, hidden_states, *arguments, **options)
        states = hidden_states
        extras = [None] * (self.extras or 0)
        if self.depth >= route.start:
            states = route.arrive(self.depth, states)
            if route.weights is not None:
                arguments, options = self._weighted(
                    route.weights.to(states.dtype), arguments, options
                )
            with torch.autocast(states.device.type, torch.bfloat16, enabled=route.bfloat16):
                states = forward(self.block, states, *arguments, **options)
            if self.extras is not None:
                states, *extras = states
            states = states.to(hidden_states.dtype)
        if self.last:
            states = route.arrive(self.depth + 1, states)
        return states if self.extras is None else (states, *extras)

    def _weighted(self, weights: Tensor, arguments: Any, options: Any) -> tuple[Any, Any]:
        """The block's arguments, with the logarithms of `weights` added to its attention mask."""
        place = self.mask_place
        if place is None or place >= len(arguments):
            mask = _with_weights(options.get("attention_mask"), weights, self.causal)
            return arguments, options | {"attention_mask": mask}
        mask = _with_weights(arguments[place], weights, self.causal)
        return (*arguments[:place], mask, *arguments[place + 1 :]), options


def _with_weights(mask: Tensor | None, weights: Tensor, causal: bool) -> Tensor:
    """An additive attention mask, from one that is absent, boolean or additive."""
    # The floor stands for log(0). It is finite even in float16, so that no softmax gives NaN.
    bias = weights.log().clamp(min=-1e4)[:, None, None, :]
    if mask is None and not causal:
        return bias
    # A batch with no padding gets no mask, and attention that has one isn't causal.
    if mask is None:
        length = weights.shape[1]
        mask = torch.ones(length, length, dtype=torch.bool, device=weights.device).tril()
    if mask.dtype == torch.bool:
        return torch.where(mask, bias, torch.finfo(weights.dtype).min)
    return mask + bias


def set_standing_route(blocks: nn.ModuleList, route: Route) -> None:
    """Make every call of a gated model take `route`, in any thread."""
    for block in blocks:
        vars(block)["forward"].standing = route


def gate_blocks(base: Any, inputs: dict[str, Tensor]) -> str:
    """Put a gate on each block of a transformers model, and return the blocks' path in it.

    The model is tried on `inputs`, whose first text has no padding. It is refused unless it is a
    plain stack, in which each block runs once, on the output of the one before.
    """
    path = _find_blocks(base)
    blocks = base.get_submodule(path)
    for block in blocks:
        vars(block).pop("forward", None)  # A copy of a gated model brings gates.
    # The first text comes again with another ending. A causal model's start takes no notice.
    inputs = {name: torch.cat([value, value[:1]]) for name, value in inputs.items()}
    middle = inputs["input_ids"].shape[1] // 2
    inputs["input_ids"][-1, middle:] = inputs["input_ids"][0, :-middle]
    outputs, expected = _trial(base, blocks, inputs)
    changes = (expected[0] - expected[-1]).float().norm(dim=-1)
    causal = bool(changes[:middle].max() <= 1e-5 * changes.max())
    for depth, (block, output) in enumerate(zip(blocks, outputs, strict=True)):
        extras = None if isinstance(output, Tensor) else len(output) - 1
        later = list(inspect.signature(block.forward).parameters)[1:]
        mask_place = later.index("attention_mask") if "attention_mask" in later else None
        block.forward = _Gate(block, depth, depth == len(blocks) - 1, extras, mask_place, causal)

    with torch.no_grad(), following(Route(start=len(blocks), known=_states_of(outputs[-1]))):
        found = base(**inputs)[0]
    if not torch.allclose(found, expected, atol=1e-4):
        raise _refusal(base, "its output depends on more than its last states")
    return path


def _find_blocks(base: Any) -> str:
    if base.config.is_encoder_decoder:
        raise _refusal(base, "it has an encoder and a decoder")
    count = getattr(base.config, "num_hidden_layers", 0)
    lists = [
        path
        for path, module in base.named_modules()
        if isinstance(module, nn.ModuleList) and len(module) == count
    ]
    outermost = [path for path in lists if not any(path.startswith(f"{p}.") for p in lists)]
    if count < 2 or len(outermost) != 1:
        raise _refusal(base, "it has no single list of two or more blocks")
    return str(outermost[0])


@torch.no_grad()
def _trial(base: Any, blocks: nn.ModuleList, inputs: dict[str, Tensor]) -> tuple[list[Any], Tensor]:
    """Each block's output and the model's, if the blocks form a chain."""
    calls: list[tuple[nn.Module, Any, Any]] = []

    def note(block: nn.Module, arguments: Any, options: Any, output: Any) -> None:
        calls.append((block, arguments[0] if arguments else options.get("hidden_states"), output))

    hooks = [block.register_forward_hook(note, with_kwargs=True) for block in blocks]
    try:
        final = base(**inputs)[0]
    except (TypeError, ValueError, RuntimeError, IndexError) as error:
        reason = first_line(error)
        raise _refusal(base, f"it doesn't run on its tokenizer's output ({reason})") from None
    finally:
        for hook in hooks:
            hook.remove()

    if [block for block, _, _ in calls] != list(blocks):
        raise _refusal(base, "its blocks don't run once each, in order")
    shape = (*inputs["input_ids"].shape, base.config.hidden_size)
    previous = calls[0][1]
    for _, given, output in calls:
        if not (isinstance(given, Tensor) and given.shape == shape):
            raise _refusal(base, "its blocks don't take one state for each token")
        if not given.equal(previous):
            raise _refusal(base, "it changes the states between its blocks")
        previous = _states_of(output)
    return [output for _, _, output in calls], final


def _states_of(output: Any) -> Tensor:
    states: Tensor = output if isinstance(output, Tensor) else output[0]
    return states


def _refusal(base: Any, reason: str) -> InputError:
    return InputError(
        f"Can't cut a {base.config.model_type!r} model: {reason}. "
        "It must be a plain stack of transformer blocks."
    )
