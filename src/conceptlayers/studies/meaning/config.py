"""The meaning study's own keys. `conf/meaning/default.yaml` explains them."""

from typing import Annotated, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from conceptlayers.studies.shared.config import Config, Section, Share

# The `variant` of the rows for Table 4's edits, and of those for each concept's chosen factor.
TABLE_4 = "table_4"
CHOSEN = "table_4_chosen"


class Contributions(Section):
    rows: PositiveInt
    removed: PositiveInt


class Erasure(Section):
    keywords: Annotated[dict[str, Annotated[list[str], Field(min_length=1)]], Field(min_length=1)]
    thresholds: Annotated[list[float], Field(min_length=1)]
    side_effects: Share
    factors: list[Annotated[float, Field(ge=0, le=1000)]]

    @field_validator("factors")
    @classmethod
    def _with_removal(cls, factors: list[float]) -> list[float]:
        """Add the factor 0, since the tables are about removing a concept."""
        return sorted({0.0, *factors})

    @property
    def first_aspect(self) -> str:
        """The aspect that gets all controls, and that the figure and the claim are about."""
        return next(iter(self.keywords))


class Table4(Section):
    concepts: list[str]
    factors: Annotated[list[Share], Field(min_length=1)]
    examples: NonNegativeInt


class Meaning(Section):
    contributions: Contributions
    dataset: str | None
    path: str | None
    aspects: Annotated[list[str], Field(min_length=2)]
    other_aspects: list[str]
    unrelated: Annotated[list[str], Field(min_length=1)]
    erasure: Erasure
    table_4: Table4

    @model_validator(mode="after")
    def _check_keywords(self) -> Self:
        unknown = set(self.erasure.keywords) - set(self.aspects)
        if unknown:
            raise ValueError(f"erasure.keywords has {min(unknown)!r}, which is not in aspects")
        return self


class MeaningConfig(Config):
    meaning: Meaning

    @model_validator(mode="after")
    def _check_meaning(self, info: ValidationInfo) -> Self:
        """The sentiment task may be left out of a run, but it must exist."""
        files = info.context["conf"].glob("data/*.yaml") if info.context else []
        tasks = sorted({*self.data.tasks, *(file.stem for file in files)})
        task = self.meaning.dataset
        if task and task not in tasks:
            raise ValueError(f"meaning.dataset={task}: choose from {', '.join(tasks)}.")
        return self
