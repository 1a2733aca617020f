"""Rewriting a text as if it said less, or more, in some of its passages."""

import re
from collections.abc import Iterator, Sequence

from conceptlayers.backbones.texts import Text, joined, parts_of
from conceptlayers.edits import Rewritten
from conceptlayers.words import Span

_STRONG_GAP = re.compile(r"[.!?…\n]")
_CLOSING = re.compile(r"[)\]]?([.!?…]+)")
_UNBRACKETED = re.compile(r"[^()\[\]]+")


def attenuated(
    text: Text, spans: Sequence[Span], factors: Sequence[float], mask: str | None = None
) -> Rewritten:
    """A text without the passages whose factor is 0, and with weights for the other factors.

    `spans` are all of the text's passages. A masked LM's `mask` always stays.
    """
    if all(factor == 1 for factor in factors):
        return Rewritten(text)
    whole = joined(text)
    kept: list[Span] = []
    parts = []
    emptied = False
    start = 0
    for part in parts_of(text):
        end = start + len(part)
        own = [
            (span, factor != 0)
            for span, factor in zip(spans, factors, strict=True)
            if start <= span[0] < end
        ]
        masks = re.compile(rf" ?{re.escape(mask)}").finditer(whole, start, end) if mask else ()
        stretches = _merged([*_kept(whole, start, end, own), *(found.span() for found in masks)])
        parts.append("".join(whole[first:last] for first, last in stretches))
        emptied |= bool(own) and not parts[-1]
        kept += [*stretches, (end, end + 1)]  # The last is the line break between a pair's parts.
        start = end + 1
    weights = []
    stretches_left = iter(kept)
    first, last, shift = 0, 0, 0  # a stretch, and how much was left out before it
    for (start, end), factor in zip(spans, factors, strict=True):
        if factor not in (0, 1):
            while last <= start:
                previous_end = last
                first, last = next(stretches_left)
                shift += first - previous_end
            weights.append(((start - shift, end - shift), factor))
    shortened = parts[0] if isinstance(text, str) else (parts[0], parts[1])
    return Rewritten(shortened, tuple(kept), tuple(weights), emptied)


def _kept(text: str, start: int, end: int, passages: list[tuple[Span, bool]]) -> Iterator[Span]:
    """Yield the passages that stay, with the punctuation that still joins them."""
    gaps: list[Span] = []  # since the last passage that stays
    any_stays = False
    for (first, last), stays in passages:
        gaps.append((start, first))
        start = last
        if not stays:
            continue
        if len(gaps) == 1:
            yield gaps[0]
        elif any_stays:
            # A sentence's end outranks a comma or a "but".
            gap = next((gap for gap in gaps if _STRONG_GAP.search(text, *gap)), gaps[-1])
            yield from (found.span() for found in _UNBRACKETED.finditer(text, *gap))
        yield first, last
        gaps = []
        any_stays = True
    if not gaps:
        yield start, end
    elif any_stays:
        stops = (_CLOSING.match(text, *gap) for gap in [*gaps, (start, end)])
        if stop := next(filter(None, stops), None):
            yield stop.span(1)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged
