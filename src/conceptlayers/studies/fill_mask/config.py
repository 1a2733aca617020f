"""The concept-BERT study's own keys. `conf/fill_mask/bert.yaml` explains them."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from conceptlayers.studies.shared.config import Config, ModelSource, Section, Share


class Paraphraser(ModelSource):
    samples: Annotated[int, Field(ge=1, le=64)]


class Clustering(Section):
    top_k: Annotated[int, Field(ge=1, le=1000)]
    distance: NonNegativeFloat


class PaperClustering(Clustering):
    alpha: Annotated[float, Field(ge=0, le=1)]
    linkage: Literal["complete", "average", "single"]
    normalise: bool


class TunedClustering(Clustering):
    encoder: ModelSource


class FillMask(Section):
    model: ModelSource
    hub: str
    revision: str
    split: Literal["development", "test"]
    sentences: PositiveInt | None
    recipes: Annotated[list[Literal["paper", "tuned"]], Field(min_length=1)]
    paraphrases: str | None
    paraphraser: Paraphraser
    paper: PaperClustering
    tuned: TunedClustering
    buffer: Share
    ratings: Literal["shipped"] | list[str]
    claire_sentences: dict[Literal["paper", "tuned"], PositiveInt | None]
    word2vec: str | None
    vectors: ModelSource

    @property
    def own_sheets(self) -> list[str]:
        return [] if self.ratings == "shipped" else self.ratings


class FillMaskConfig(Config):
    fill_mask: FillMask
