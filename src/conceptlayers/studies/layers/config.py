"""The Concept Layers study's own keys. `conf/config.yaml` explains them."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from conceptlayers.studies.shared.config import Config, Section


class Controls(Section):
    """For each control, the recipes that get it."""

    no_weld: list[str]
    random_concepts: list[str]
    principal_components: list[str]


class LayersConfig(Config):
    scopes: Annotated[list[Literal["agnostic", "specific"]], Field(min_length=1)]
    double_tasks: list[str] | None
    controls: Controls

    @model_validator(mode="after")
    def _check_controls(self) -> Self:
        self.check_recipes(recipe for _, recipes in self.controls for recipe in recipes)
        return self

    @model_validator(mode="after")
    def _check_double_tasks(self) -> Self:
        for task in self.double_tasks or ():
            if task not in self.data.tasks:
                raise ValueError(
                    f"double_tasks names {task!r}, which is not in data. Use [] for none"
                )
        return self
