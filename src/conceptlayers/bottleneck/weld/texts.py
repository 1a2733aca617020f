"""The tokens that a weld trains on, and those that are held out to judge it."""

from itertools import cycle

import numpy as np

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.sampling import hold_out
from conceptlayers.backbones.texts import Text, checked_texts
from conceptlayers.backbones.tokens import Tokens


def split(backbone: Backbone, texts: list[Text], budget: int, seed: int) -> tuple[Tokens, Tokens]:
    """The tokens to weld on, up to `budget`, and those of the held-out texts.

    The texts get each of the model's prompts in rotation, and a masked LM's get masks.
    """
    task = backbone.task
    prompted = [
        text if backbone.has_prompt(text) else backbone.after(prompt, text)[0]
        for prompt, text in zip(cycle(task.prompts), checked_texts(texts, task.reads_pairs))
    ]
    train, held_out = hold_out(prompted)
    rng = np.random.default_rng(seed)
    unseen = task.for_welding(backbone.tokenize(held_out), rng)
    return task.for_welding(backbone.tokenize(train, budget), rng), unseen
