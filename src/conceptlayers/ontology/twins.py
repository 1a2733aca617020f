"""Concepts that a model can't tell apart, as "Food" and "food" are to an uncased one."""

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.errors import InputError
from conceptlayers.ontology.descriptions import Described


def without_twins(backbone: Backbone, own: Described, candidates: Described) -> Described:
    """The candidates that the model can tell from `own` and from each other.

    Two of `own` that tokenise alike are refused, as they would have one vector.
    """
    (blank,) = backbone.token_ids([""])
    seen: dict[frozenset[tuple[int, ...]], str] = {}
    others = {name: texts for name, texts in candidates.items() if name not in own}
    for name, texts in (own | others).items():
        ids = frozenset(map(tuple, backbone.token_ids(texts)))
        if tuple(blank) in ids:
            raise InputError(f"The concept {name!r} has a text with no words in it.")
        twin = seen.setdefault(ids, name)
        if twin != name and name in own:
            raise InputError(
                f"The concepts {twin!r} and {name!r} tokenise alike, so the model can't tell "
                "them apart. Drop one, or give each a definition."
            )
    return {name: candidates[name] for name in seen.values() if name not in own}
