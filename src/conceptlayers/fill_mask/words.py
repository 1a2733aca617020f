"""Which words carry meaning, and which are forms of one another. English only."""

from functools import cache

import Stemmer

# Function words alone. Longer public lists also hold answers such as "fire", "bill" and "name".
STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and another any anybody anyone anything are as
    at be because been before being below between both but by can could did do does doing down
    during each either else everybody everyone everything few for from had has have having he her
    here hers herself him himself his how i if in into is it its itself just may me might more most
    must my myself neither no nobody none nor not nothing now of off on once one only or other
    others our ours ourselves out over own same shall she should so some somebody someone something
    such than that the their theirs them themselves then there these they this those though through
    to too under until up us very was we were what when where whether which while who whom whose why
    will with would yet you your yours yourself yourselves
    """.split()  # noqa: SIM905
)


def is_content(word: str) -> bool:
    return len(word) > 1 and word.isalpha() and word.casefold() not in STOP_WORDS


@cache
def stem(word: str) -> str:
    """The same for "Dog" and "dogs", or for "run" and "running"."""
    return str(Stemmer.Stemmer("english").stemWord(word.casefold()))
