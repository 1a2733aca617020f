"""The steering study's own keys. `conf/steering/default.yaml` explains them."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, model_validator

from conceptlayers.studies.shared.config import Config, ModelSource, Name, Section

Texts = Annotated[list[Annotated[str, Field(pattern=r"\S")]], Field(min_length=1)]
Template = Annotated[str, Field(pattern=r"\{\}")]  # A class's name takes the braces' place.
Strength = Annotated[float, Field(gt=0, le=10)]


class Sampling(Section):
    new_tokens: Annotated[int, Field(ge=4)]
    top_k: PositiveInt
    temperature: PositiveFloat


class Curve(Section):
    samples: PositiveInt
    strengths: dict[Literal["main", "class_means", "random"], list[Strength]]


class Away(Section):
    samples: PositiveInt
    words: PositiveInt


class Prompt(Section):
    """A way to ask in words. `<topic>` and `<request>` stand for those."""

    system: str | None = None
    user: Annotated[str, Field(pattern="<request>")] = "<request>"

    def __str__(self) -> str:
        user = " ".join(self.user.split())
        return f'the system prompt "{self.system}"' if self.system else f'"{user}"'


class Larger(Section):
    model: ModelSource
    topics: Texts
    samples: PositiveInt
    trial_samples: PositiveInt


class Chat(Section):
    model: ModelSource
    larger: Larger | None
    nli: ModelSource
    folder: Name
    new_tokens: Annotated[int, Field(ge=4)]
    samples: PositiveInt
    trial_samples: PositiveInt
    away_samples: PositiveInt
    towards: Annotated[list[Strength], Field(min_length=1)]
    away: Annotated[list[Strength], Field(min_length=1)]
    asking: Annotated[list[Prompt], Field(min_length=1)]
    forbidding: Prompt
    naming: Annotated[list[Template], Field(min_length=1)]
    topics: Annotated[dict[str, Texts], Field(min_length=1)]


class DecoderBottleneck(Section):
    model: ModelSource
    concepts: Annotated[list[PositiveInt], Field(min_length=1)]
    weld_tokens: PositiveInt
    held_out_rows: PositiveInt


class Steering(Section):
    model: ModelSource
    scorer: ModelSource
    datasets: list[str] | None
    max_classes: PositiveInt | None
    attach_rows: Annotated[int, Field(ge=50)]  # `attach` needs so many texts.
    encoder: ModelSource
    judge_rows: PositiveInt
    logistic_c: PositiveFloat
    sampling: Sampling
    samples: PositiveInt
    prompt: Template
    openings: Texts
    focus: str | None
    curve: Curve | None
    away: Away | None
    chat: Chat | None
    bottleneck: DecoderBottleneck | None

    @model_validator(mode="after")
    def _check_scorer(self) -> Self:
        if self.scorer.name == self.model.name:
            raise ValueError("the scorer must be another model than the one that writes")
        return self


class SteeringConfig(Config):
    steering: Steering

    @model_validator(mode="after")
    def _check_steered_datasets(self, info: ValidationInfo) -> Self:
        """A data set that is named may be left out of a run, but it must exist."""
        files = info.context["conf"].glob("data/*.yaml") if info.context else []
        tasks = sorted({*self.data.tasks, *(file.stem for file in files)})
        for name in [self.steering.focus, *(self.steering.datasets or [])]:
            if name and name not in tasks:
                raise ValueError(f"steering names {name!r}: choose from {', '.join(tasks)}.")
        return self
