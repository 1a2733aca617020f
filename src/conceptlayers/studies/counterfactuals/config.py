"""The counterfactuals study's own keys. `conf/counterfactuals/default.yaml` explains them."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, model_validator

from conceptlayers.studies.shared.config import Config, ModelSource, Section

AspectName = Literal["food", "service", "ambiance", "noise"]
Words = Annotated[list[str], Field(min_length=1)]
FittedRows = Annotated[int, Field(ge=50)]  # `attach` needs so many texts.


class Aspect(Section):
    words: Words
    keywords: Words


class EncoderHead(Section):
    dataset: str | None
    rows: PositiveInt
    logistic_c: PositiveFloat


class BottleneckBaseline(Section):
    models: list[Literal["encoder", "classifier"]]
    concepts: PositiveInt
    ontology: Literal["texts"] | None
    weld_tokens: PositiveInt


class Complaints(Section):
    attach_rows: FittedRows
    path: str | None
    aspects: list[str]
    other_aspects: list[str]
    keywords: dict[str, Words]


class Shortcuts(Section):
    topics: Annotated[dict[str, Words], Field(min_length=1)]
    concepts: PositiveInt
    top: PositiveInt
    logistic_c: PositiveFloat


class HubBios(Section):
    """Where the biographies are on the hub, and which of its professions to keep."""

    name: str
    revision: str
    column: str
    professions: Annotated[list[str], Field(min_length=2)]
    stretches: PositiveInt | None


class Bios(Section):
    attribute: str
    contrast: Annotated[dict[str, str], Field(min_length=1)]
    train_rows: FittedRows
    attach_rows: FittedRows
    logistic_c: PositiveFloat
    hub: HubBios | None


class Counterfactuals(Section):
    hub: str
    revision: str
    aspects: Annotated[dict[AspectName, Aspect], Field(min_length=1)]
    unrelated: str
    classifier: ModelSource | None
    encoder: EncoderHead
    bottleneck: BottleneckBaseline
    complaints: Complaints | None
    shortcuts: Shortcuts | None
    bios: Bios | None

    @model_validator(mode="after")
    def _check_concepts(self) -> Self:
        if self.unrelated in self.aspects:
            raise ValueError(f"unrelated={self.unrelated} is one of the aspects")
        if self.bottleneck.concepts < len(self.aspects):
            raise ValueError("bottleneck.concepts leaves no room for the aspects")
        return self


class CounterfactualsConfig(Config):
    counterfactuals: Counterfactuals

    @model_validator(mode="after")
    def _check_head_dataset(self, info: ValidationInfo) -> Self:
        """The head's data set may be left out of a run, but it must exist."""
        files = info.context["conf"].glob("data/*.yaml") if info.context else []
        tasks = sorted({*self.data.tasks, *(file.stem for file in files)})
        task = self.counterfactuals.encoder.dataset
        if task and task not in tasks:
            choices = ", ".join(tasks)
            raise ValueError(f"counterfactuals.encoder.dataset={task}: choose from {choices}.")
        return self
