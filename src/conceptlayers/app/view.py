"""What a visitor has set in the first tab, and the sliders that the page answers with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from conceptlayers.app.revisions import Revisions
from conceptlayers.backbones.texts import Text
from conceptlayers.words import Span


@dataclass(frozen=True)
class View:
    """The browser holds all of this, and sends it with each request."""

    text: Text
    values: Mapping[str, float] = field(default_factory=dict)  # by each slider's `key`
    picked: tuple[str, ...] = ()  # concepts that get a slider, whatever the text says
    revisions: Revisions = field(default_factory=Revisions)
    cut: int | None = None  # the layer that is read and edited; by default the deepest
    chat: bool = False  # whether a decoder gets the text as a message
    # The example's edit, for the sliders that the visitor hasn't moved. Other texts have none.
    presets: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Slider:
    """One way to edit one concept."""

    kind: Literal["attenuate", "steer"]
    concept: str
    spans: tuple[Span, ...] | None = None  # what it acts on; None for the whole text
    value: float = 0

    @property
    def key(self) -> str:
        """Its name in the browser. A value is kept under it, also while the slider is not shown."""
        return f"{self.kind} {self.concept}"

    @property
    def neutral(self) -> int:
        """The value that changes nothing."""
        return 1 if self.kind == "attenuate" else 0

    @property
    def acts(self) -> bool:
        return self.value != self.neutral and self.spans != ()


def edit_of(sliders: Iterable[Slider]) -> dict[str, Any]:
    """The keywords with which a model makes the sliders' edit."""
    edit: dict[str, Any] = {}
    for slider in sliders:
        if slider.acts:
            edit.setdefault(slider.kind, {})[slider.concept] = slider.value
    return edit
