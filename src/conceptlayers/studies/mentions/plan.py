"""From a config to the jobs of the mentions study. Nothing here imports torch."""

from pathlib import Path

from conceptlayers.studies.engine.store import Arguments, Job, Unkeyed
from conceptlayers.studies.mentions.config import Corpus, MentionsConfig
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.fingerprints import table_digest
from conceptlayers.studies.shared.models import ModelJobs

RECIPE = "attach"  # in `metrics.csv`
_STAND_IN = Corpus(
    title="Restaurant sentences (model-written stand-in)",
    folder="restaurant_aspects",
    test=None,
    concepts=["price", "food", "service", "ambience"],
    taught=True,
)


class MentionsPlan:
    def __init__(self, config: MentionsConfig, models: ModelJobs) -> None:
        self.config = config
        self.settings = config.mentions
        self.models = models

    def jobs(self) -> list[Job]:
        """Describe the job that writes the tables, which needs all the others."""
        config = self.config
        parts = [
            self._corpus(name, corpus, folder)
            for name, corpus in self.settings.corpora.items()
            if (folder := sources.own_folder(config, corpus.folder))
        ]
        parts = parts or [
            self._corpus(_STAND_IN.folder, _STAND_IN, sources.DEMO / _STAND_IN.folder)
        ]
        intent = self.settings.intent
        taught = None
        if intent and (folder := sources.own_folder(config, intent.folder)):
            splits = ["train", "test"]
            taught = self._job("teach_intent", intent.folder, folder, splits, {"settings": intent})
        arguments = {"parts": parts, "intent": taught, "experiment": config.experiment}
        return [Job("mention_tables", config.experiment, arguments)]

    def _corpus(self, name: str, corpus: Corpus, folder: Path) -> Arguments:
        settings = self.settings
        arguments = {
            "corpus": corpus,
            "answers": settings.answers if corpus.taught else [],
            "answers_a_round": settings.answers_a_round,
            "nli": self.models.model_job(settings.nli) if settings.nli else None,
            "nli_characters": settings.nli_characters,
        }
        splits = [corpus.train, *filter(None, [corpus.test])]
        job = self._job("find_mentions", name, folder, splits, arguments)
        columns = {"study": "mentions", "recipe": RECIPE, "dataset": name}
        return {"folder": job, "columns": columns, "title": corpus.title}

    def _job(self, stage: str, label: str, folder: Path, splits: list[str], own: Arguments) -> Job:
        """Describe a job that attaches concepts on the files of some splits."""
        files = [sources.data_file(folder, split) for split in splits]
        content = table_digest(files)
        arguments = {
            "model": self.models.model_job(self.config.model),
            "files": Unkeyed(files),
            "device": Unkeyed(self.config.compute.device),
            **self.models.resampling,
        }
        return Job(stage, label, arguments | own, content, ((label, content),))
