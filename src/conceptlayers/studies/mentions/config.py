"""The mentions study's own keys. `conf/mentions/default.yaml` explains them."""

from pydantic import PositiveInt

from conceptlayers.studies.shared.config import Config, ModelSource, Name, Section


class Corpus(Section):
    title: str
    folder: Name
    concepts: list[str]
    train: Name = "train"
    test: Name | None = "test"
    joined_by: str | None = None
    listed_in: str | None = None
    taught: bool = False


class Intent(Section):
    folder: Name
    name: str
    wanted: str
    unwanted: str
    examples: PositiveInt


class Mentions(Section):
    corpora: dict[Name, Corpus]
    answers: list[PositiveInt]
    answers_a_round: PositiveInt
    nli: ModelSource | None
    nli_characters: PositiveInt
    intent: Intent | None


class MentionsConfig(Config):
    mentions: Mentions
