"""The themes study's own keys. `conf/themes/default.yaml` explains them."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from conceptlayers.studies.shared.config import Config, Name, Section


class Corpus(Section):
    title: str
    test: Name | None = "test"
    rows: Annotated[int, Field(ge=50)] = 2000  # `attach` needs so many texts.
    aspects: list[str] = Field(default_factory=list)
    measures: list[Literal["themes", "sentiment"]] = Field(default=["themes"])

    @model_validator(mode="after")
    def _check_aspects(self) -> Self:
        if "sentiment" in self.measures and not self.aspects:
            raise ValueError("sentiment is measured towards `aspects`, and there are none")
        return self


class Themes(Section):
    concepts: PositiveInt
    corpora: dict[Name, Corpus]
    themes_an_aspect: PositiveInt
    names: PositiveInt
    passages_a_name: PositiveInt
    trials: PositiveInt
    groups: Annotated[int, Field(ge=2)]


class ThemesConfig(Config):
    themes: Themes
