"""The keys of the study of reading. `conf/reading/default.yaml` explains them."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from conceptlayers.studies.shared.config import Config, Name, Section

Measure = Literal["tags", "themes", "planted", "sentiment", "classes", "setfit"]


class LabelledSet(Section):
    """Some texts with people's labels."""

    title: str
    folder: Name | None = None
    train: Name = "train"
    test: Name | None = "test"
    joined_by: str | None = None
    rows: Annotated[int, Field(ge=50)] = 2000  # at most, to fit on and also to test on
    concepts: list[str] = Field(default_factory=list)
    listed_in: str | None = None
    opinions: dict[str, str] = Field(default_factory=dict)
    paired: bool = False
    label: str | None = None
    measures: tuple[Measure, ...] = ("tags",)

    @property
    def splits(self) -> list[str]:
        return [self.train, self.test] if self.test else [self.train]


class Reading(Section):
    sets: dict[Name, LabelledSet | None]
    answers: NonNegativeInt
    answers_a_round: PositiveInt
    check_answers: PositiveInt
    check_trials: PositiveInt
    themes: PositiveInt
    themes_an_aspect: PositiveInt
    names: PositiveInt
    points: PositiveInt
    planted: list[str]
    passages_a_name: PositiveInt
    trials: PositiveInt
    groups: Annotated[int, Field(ge=2)]
    class_concepts: PositiveInt


class ReadingConfig(Config):
    reading: Reading
