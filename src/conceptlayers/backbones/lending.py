"""Generating with a decoder whose blocks follow a `Route`, here or in other people's code."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from conceptlayers.backbones.backbone import Backbone, alias
from conceptlayers.backbones.blocks import Route, following, set_standing_route
from conceptlayers.backbones.decoder import Decoder, Generate, Prompts
from conceptlayers.errors import InputError


def written(backbone: Backbone, route: Route, prompts: Prompts, **options: Any) -> list[str]:
    """Continue the prompts, with the model's own `generate`."""
    with following(route):
        return decoder_of(backbone).generate(prompts, **options)


@contextmanager
def lend(
    backbone: Backbone, route: Route, afterwards: Route, through: Generate | None = None
) -> Iterator[Any]:
    """Yield the transformers model, which takes `route` in whichever thread calls it.

    Its `generate` goes `through` a function, if there is one.
    It shares the lender's weights, and must stay on their device.
    """
    decoder_of(backbone)
    lent = alias(backbone)
    set_standing_route(lent.blocks, route)
    if through:
        lent.model.generate = partial(through, lent.model)
    try:
        yield lent.model
    finally:
        vars(lent.model).pop("generate", None)
        set_standing_route(lent.blocks, afterwards)


def decoder_of(backbone: Backbone) -> Decoder:
    """A decoder's task. Any other model is refused."""
    if not isinstance(backbone.task, Decoder):
        raise InputError(f"Only a decoder generates, and this is a {backbone.task.title}.")
    return backbone.task
