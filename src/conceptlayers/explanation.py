"""A text's top concepts, with the words behind each, for terminals and notebooks."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from conceptlayers.io.escaping import terminal

_COLOURS = ["#ffd27f", "#a8dcff", "#b5e8a3", "#f7b6d2", "#d3c4f5", "#f5ee8e", "#a6e8dd", "#ffc2a8"]


@dataclass(frozen=True)
class Word:
    """A word or a passage of a text, with its score for one concept."""

    text: str
    start: int  # so that the word is `Explanation.text[start:end]`
    end: int
    score: float


@dataclass(frozen=True)
class Finding:
    """A concept that a text expresses, and where.

    After `attach` the score is the probability of its likeliest passage, and `passages` are what
    `attenuate` acts on. In a bottleneck it is the text's score, and there are no passages.
    """

    name: str
    score: float
    words: tuple[Word, ...]  # the strongest first
    passages: tuple[Word, ...] = ()  # in the text's order


@dataclass(frozen=True, repr=False)
class Explanation:
    """The concepts that a text expresses, if any. Iterating gives them, the highest first."""

    text: str
    concepts: tuple[Finding, ...]
    truncated: bool  # whether the model read only the start of the text
    readable: bool = True  # whether the text is in a language that the model knows

    def __getitem__(self, place: int) -> Finding:
        return self.concepts[place]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.concepts)

    def __len__(self) -> int:
        return len(self.concepts)

    def __repr__(self) -> str:
        width = max((len(terminal(concept.name)) for concept in self), default=0)
        lines = [
            f"{c.score:5.2f}  {terminal(c.name):{width}}  {terminal(_listed(c))}" for c in self
        ]
        return "\n".join([*lines, *self._notes()])

    def _repr_html_(self) -> str:
        # A word takes the colour of the highest concept that it is behind.
        marks: dict[int, tuple[int, str]] = {}
        rows = []
        for place, concept in enumerate(self):
            colour = _COLOURS[place % len(_COLOURS)]
            tag = f'<mark style="background:{colour};color:#111" title="{escape(concept.name)}">'
            for word in concept.passages or concept.words:
                marks.setdefault(word.start, (word.end, tag))
            cells = (f"{tag}{escape(concept.name)}</mark>", f"{concept.score:.2f}")
            rows.append("".join(f"<td>{cell}</td>" for cell in (*cells, escape(_listed(concept)))))
        pieces, done = [], 0
        for start, (end, tag) in sorted(marks.items()):
            start = max(start, done)
            pieces += [escape(self.text[done:start]), tag, escape(self.text[start:end]), "</mark>"]
            done = max(done, end)
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{"".join(pieces)}'
            f"{escape(self.text[done:])}</p><table>{table}</table>{' '.join(self._notes())}</div>"
        )

    def _notes(self) -> list[str]:
        notes = []
        if not self.text.strip():
            notes.append("The text has no words.")
        elif not self.readable:
            notes.append(
                "The model can't read this text: it doesn't know its language or its words."
            )
        elif not self.concepts:
            notes.append("The text expresses none of the model's concepts.")
        if self.truncated:
            notes.append("The model read only the start of the text.")
        return notes


def _listed(concept: Finding) -> str:
    if concept.passages:
        return " … ".join(passage.text for passage in concept.passages)
    return ", ".join(dict.fromkeys(word.text for word in concept.words))
