"""The keys that all studies share, with their checks. `conf/` explains each key.

A study's own keys are in its folder, and `studies/composing.py` loads them all.
"""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from conceptlayers.bottleneck.settings import BackProjection, Selection
from conceptlayers.bottleneck.weld.schedule import Schedule

Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]
Share = Annotated[float, Field(ge=0, lt=1)]


def _check_rows(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    """Give one message for a bad number of rows, where pydantic has one for each allowed type."""
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("must be a whole number greater than 0, auto or null") from None


Rows = Annotated[PositiveInt | Literal["auto"] | None, WrapValidator(_check_rows)]


class Section(BaseModel):
    """A group of keys. It is frozen, and refuses a key that it doesn't know."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Run(Section):
    name: Name

    @field_validator("name")
    @classmethod
    def _check_not_reserved(cls, name: str) -> str:
        if name.casefold() in {"reference", "store"}:
            raise ValueError(f"results/{name} is reserved")
        return name


class DataSource(Section):
    """Where a data set's texts come from."""

    hub: str | None = None
    subset: str | None = None
    revision: str = "main"
    column: str
    follows_source: bool = False
    stretches: PositiveInt | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The source's column for each role."""
        return {"text": self.column}


class TaskSource(DataSource):
    """A labelled data set, as a file in `conf/data/` describes it."""

    title: str
    label: str
    path: str | None = None
    test_path: str | None = None
    test_share: Annotated[Share, Field(gt=0)] = 0.2
    test_split: str = "test"
    from_root: bool = True
    initial: list[str] = []
    classes: list[str] | None = None

    @property
    def columns(self) -> dict[str, str]:
        return {"text": self.column, "label": self.label}


class GeneralSource(DataSource):
    """The unlabelled corpus that task-agnostic models are made from."""

    name: Name
    skip: re.Pattern[str] | None
    rows: Rows


class AutoRows(Section):
    """The sizes for which `auto` stands."""

    train: PositiveInt
    test: PositiveInt
    general: PositiveInt
    hub: dict[Name, dict[Literal["train", "test"], PositiveInt]]


class Data(Section):
    source: Literal["auto", "folder", "hub", "demo"]
    root: str | None
    train_rows: Rows
    test_rows: Rows
    auto_rows: AutoRows
    validation_share: Annotated[Share, Field(gt=0)]
    general: GeneralSource | None
    tasks: Annotated[dict[Name, TaskSource], Field(min_length=1)]

    def row_limits(self, name: str, *, from_hub: bool) -> dict[str, int | None]:
        """Return the most rows to take from each split of a data set, or `None` for all."""
        asked = {"train": self.train_rows, "test": self.test_rows}
        auto = {"train": self.auto_rows.train, "test": self.auto_rows.test}
        if self.general and name == self.general.name:
            asked = {"train": self.general.rows}
            auto = {"train": self.auto_rows.general}
        if from_hub:
            auto.update(self.auto_rows.hub.get(name, {}).items())
        return {split: auto[split] if rows == "auto" else rows for split, rows in asked.items()}


class ModelSource(Section):
    """A model on the hub, or in a folder."""

    name: str
    revision: str


class ReaderModels(Section):
    """The models that the library would fetch by itself. Named here, they are pinned."""

    encoder: ModelSource
    nli: ModelSource


class Wikipedia(Section):
    api_url: str
    root: str
    max_depth: PositiveInt
    max_requests: PositiveInt


class Ontology(Section):
    source: Literal["auto", "file", "wikipedia", "demo"]
    for_hub_data: Literal["wikipedia", "demo"] = "demo"
    path: str | None
    root: str | None
    general_depth: PositiveInt
    general_leaves: bool | None
    wikipedia: Wikipedia


class Recipe(Section):
    """The library's recipe, with each choice told apart by its key `method`."""

    selection: Annotated[Selection, Field(discriminator="method")]
    grounded: bool
    calibrated: bool
    decoder: Annotated[BackProjection, Field(discriminator="method")]


class Weld(Section):
    schedule: Schedule
    general_share: Share | None
    scored_epochs: list[PositiveInt] = []

    @property
    def early_epochs(self) -> list[int]:
        """The scored epochs that come before the end. A weld that counts tokens has none."""
        last = 0 if self.schedule.tokens else self.schedule.epochs or 0
        return sorted({epoch for epoch in self.scored_epochs if epoch < last})


class ConceptSettings(Section):
    count: PositiveInt
    context_tokens: Annotated[int, Field(ge=1000)] | None


class Cuts(Section):
    single: int
    double: tuple[int, int] | None

    @property
    def earliest(self) -> int:
        return min((self.single, *(self.double or ())))


class HeadSettings(Section):
    hidden: PositiveInt
    dropout: Share
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    patience: PositiveInt
    max_epochs: PositiveInt
    seeds: PositiveInt


class EvaluationSettings(Section):
    resamples: Annotated[int, Field(ge=100, le=100_000)]


class Compute(Section):
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]
    precision: Literal["auto", "float32", "bfloat16"]
    threads: PositiveInt
    jobs_per_gpu: PositiveInt
    cache_gigabytes: NonNegativeFloat
    checkpoint_seconds: NonNegativeFloat
    memory_mb: PositiveInt
    minutes: PositiveInt
    weld_minutes: PositiveInt
    gpu_partition: str | None


class Tracking(Section):
    mode: Literal["offline", "online", "disabled"]
    project: Name
    entity: str | None
    models: bool
    timeout_seconds: PositiveFloat


class Config(Section):
    """The shared keys. A study subclasses this to add its own."""

    experiment: Name
    run: Run
    studies: list[str]  # The registry checks these names.
    seed: NonNegativeInt
    weld_seed: NonNegativeInt
    data: Data
    model: ModelSource
    reader: ReaderModels
    ontology: Ontology
    concepts: ConceptSettings
    cuts: Cuts
    recipe: Annotated[dict[Name, Recipe], Field(min_length=1)]
    weld: dict[Name, Weld]
    head: HeadSettings
    evaluation: EvaluationSettings
    compute: Compute
    tracking: Tracking
    grid: list[str]

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.data.general and self.data.general.name in self.data.tasks:
            raise ValueError(
                f"a task can't be named {self.data.general.name}, as the general corpus is"
            )
        self.check_recipes(self.recipe)
        return self

    def check_recipes(self, names: Iterable[str]) -> None:
        """Refuse unknown recipes. `weld` lists all that there are, and `recipe` this run's."""
        for name in names:
            if name not in self.weld:
                known = list(self.weld)
                raise ValueError(f"the recipe {name!r} has no weld.{name}: known are {known}")
