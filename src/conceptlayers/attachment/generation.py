"""Generating text with a decoder's layers and edits in place."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from conceptlayers.backbones.blocks import Route, following, set_standing_route
from conceptlayers.backbones.decoder import Prompts
from conceptlayers.errors import InputError
from conceptlayers.layer.host import Host
from conceptlayers.layer.intervention import Factors


def generate(host: Host[Any], prompts: Prompts, steer: Factors | None, **options: Any) -> list[str]:
    """Continue the prompts, with the model's own `generate`."""
    task: Any = host.task
    with following(_route(host, steer)):
        continuations: list[str] = task.generate(prompts, **options)
    return continuations


@contextmanager
def lend(host: Host[Any], steer: Factors | None) -> Iterator[Any]:
    """Yield the transformers model, steered in whichever thread calls it until the block ends.

    It shares the lender's weights, and must stay on its device to be steered.
    """
    route = _route(host, steer)
    lent = host.backbone.alias()
    set_standing_route(lent.blocks, route)
    try:
        yield lent.model
    finally:
        # A bottleneck stays, as its welded blocks would be wrong without it.
        set_standing_route(lent.blocks, _route(host, None))


def _route(host: Host[Any], steer: Factors | None) -> Route:
    if not host.task.generates:
        raise InputError(f"Only a decoder generates, and this is a {host.task.title}.")
    return Route(host.token_visit(host.edits(steer=steer)))
