"""From a config to the jobs of the counterfactuals study. Nothing here imports torch."""

from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.studies.counterfactuals.config import Bios, Complaints, CounterfactualsConfig
from conceptlayers.studies.counterfactuals.pairs import review_columns
from conceptlayers.studies.counterfactuals.tables import STAND_IN
from conceptlayers.studies.engine.store import Arguments, Job
from conceptlayers.studies.shared import sentences, sources
from conceptlayers.studies.shared.hub import pin
from conceptlayers.studies.shared.models import ModelJobs

_CREDITS = {
    "cebab": "Reviews and edits from {}, such as CEBaB's (Abraham et al., 2022).",
    "bios": "Biographies from {}, such as Bias in Bios (De-Arteaga et al., 2019).",
}


class CounterfactualsPlan:
    def __init__(self, config: CounterfactualsConfig, models: ModelJobs) -> None:
        self.config = config
        self.settings = config.counterfactuals
        self.models = models
        self.origins: dict[str, str] = {}  # a caption's sentence on each data set

    def jobs(self) -> list[Job]:
        """Describe the job that renders the tables, and through it all the jobs that it reads."""
        settings = self.settings
        encoder = Path(self.config.model.name).name
        task = self.config.data.tasks.get(settings.encoder.dataset or "")
        reviews = self._reviews() if settings.classifier or task else None
        if not (reviews or settings.bios):
            raise InputError(
                "counterfactuals has nothing to measure: set its classifier, its bios, or an "
                "encoder.dataset that the run has."
            )

        removals = {}
        if reviews and settings.classifier:
            name = settings.classifier.name
            fetched = {"name": name, "folder": self.models.model_job(settings.classifier)}
            folders = self._removals("classifier", self.models.encoder | fetched, reviews)
            title = Path(name).name
            removals["classifier"] = {"title": title, "folders": folders}
        if reviews and task:
            folders = self._removals("encoder", self.models.encoder, reviews, self._head())
            title = f"{encoder}, head on at most {settings.encoder.rows:,} {task.title} rows"
            removals["encoder"] = {"title": title, "folders": folders}
        complaints = self._complaints(settings.complaints) if task and settings.complaints else None
        shortcuts = self._shortcuts(reviews) if reviews and settings.shortcuts else None
        bios = self._erasure(settings.bios) if settings.bios else None
        arguments = {
            "settings": settings,
            "reviews": reviews,
            "removals": removals,
            "complaints": complaints,
            "shortcuts": shortcuts,
            "bios": bios,
            "encoder": encoder,
            "origins": self.origins,
            **self.models.resampling,
        }
        return [Job("counterfactual_tables", self.config.experiment, arguments)]

    def _removals(
        self, scope: str, original: Arguments, reviews: Job, head: Job | None = None
    ) -> list[Job]:
        """Describe the jobs that remove the aspects from one model, in every way."""
        settings = self.settings
        aspects = settings.aspects
        fitting = {"original": original, "reviews": reviews, "seed": self.config.seed}
        words = {name: aspect.words for name, aspect in aspects.items()}
        concepts: Arguments = {"words": words, "unrelated": settings.unrelated}
        if scope == "classifier":
            concepts["reader"] = self.models.model_job(self.config.reader.encoder)
        removing = {
            "model": Job("attach_aspects", scope, fitting | concepts),
            "head": head,
            "reviews": reviews,
            "keywords": {name: aspect.keywords for name, aspect in aspects.items()},
            "unrelated": settings.unrelated,
            "device": original["device"],
        }
        jobs = [Job("remove_aspects", scope, removing)]
        if scope in settings.bottleneck.models:
            # Whether other models get a bottleneck is no part of this one's key.
            own = settings.bottleneck.model_copy(update={"models": [scope]})
            welding = {"head": head, "aspects": list(aspects), "settings": own}
            jobs.append(Job("weld_aspects", scope, fitting | welding))
        return jobs

    def _complaints(self, settings: Complaints) -> Job | None:
        """Describe the job that removes aspects from restaurant sentences, if the run has them."""
        file = sentences.find_sentences(self.config, settings.path)
        if not file:
            return None
        models = self.models
        task = str(self.settings.encoder.dataset)
        columns = [*settings.aspects, *settings.other_aspects]
        self.origins["sentences"] = sentences.describe_sentences(file == sentences.STAND_IN)
        arguments = {
            "encoder": models.encoder,
            "reviews": models.data[task],
            "rows": settings.attach_rows,
            "data": sentences.sentences_job(file, columns),
            "heads": models.classifier(task, None, new_seeds=False)["heads"],
            "aspects": columns,
            "keywords": settings.keywords,
        }
        return Job("erase_attached", task, arguments | models.resampling)

    def _shortcuts(self, reviews: Job) -> Job:
        arguments = {
            "encoder": self.models.encoder,
            "reviews": reviews,
            "settings": self.settings.shortcuts,
            "seed": self.config.seed,
        }
        return Job("plant_shortcuts", "cebab", arguments)

    def _head(self) -> Job:
        settings = self.settings
        task = str(settings.encoder.dataset)
        arguments = {
            "encoder": self.models.encoder,
            "data": self.models.data[task],
            "rows": settings.encoder.rows,
            "logistic_c": settings.encoder.logistic_c,
        }
        return Job("logistic_head", task, arguments)

    def _reviews(self) -> Job:
        settings = self.settings
        if self.config.data.source == "hub":
            fingerprint = pin("dataset", settings.hub, settings.revision, self.models.store)
            origin: Arguments = {"hub": settings.hub, "revision": fingerprint}
            self.origins["cebab"] = _CREDITS["cebab"].format(settings.hub)
        else:
            columns = review_columns(list(settings.aspects))
            origin = self._files("cebab", ["train_exclusive", "validation"], columns)
            fingerprint = origin["content"]
        arguments = {"origin": origin, "aspects": list(settings.aspects)}
        return Job("cebab", "cebab", arguments, fingerprints=(("cebab", fingerprint),))

    def _erasure(self, bios: Bios) -> Job:
        """Describe the job that erases the biographies' attribute."""
        arguments = {
            "encoder": self.models.encoder,
            "data": self._biographies(bios),
            "settings": bios,
            "seed": self.config.seed,
        }
        return Job("erase_attribute", bios.attribute, arguments)

    def _biographies(self, bios: Bios) -> Job:
        data = self.config.data
        hub = bios.hub if data.source == "hub" else None
        columns = {"text": "text", "label": "profession", "group": bios.attribute}
        # `bios.train_rows` limits the training rows later, so `data.train_rows` doesn't.
        rows = data.row_limits("bios", from_hub=bool(hub)) | {"train": None}
        if hub:
            fingerprint = pin("dataset", hub.name, hub.revision, self.models.store)
            origin: Arguments = {"hub": hub.name, "subset": None, "revision": fingerprint}
            origin |= {"stretches": hub.stretches, "labels": hub.professions}
            columns["text"] = hub.column
            rows["train"] = data.auto_rows.hub.get("bios", {}).get("train")
            self.origins["bios"] = _CREDITS["bios"].format(hub.name)
        else:
            origin = self._files("bios", ["train", "test"], columns)
            fingerprint = origin["content"]
        arguments = {
            "name": "bios",
            "origin": origin,
            "columns": columns,
            "rows": rows,
            "validation_share": data.validation_share,
            "skip": None,
            "seed": self.config.seed,
        }
        return Job("data", "bios", arguments, fingerprints=(("bios", fingerprint),))

    def _files(self, name: str, splits: list[str], columns: dict[str, str]) -> Arguments:
        """Find a data set in the data folder. A run that has no such gets the demo's stand-in."""
        folder = sources.DEMO / name
        if self.config.data.source == "folder":
            own = sources.data_root(self.config) / name
            folder = own if own.exists() else folder
        is_stand_in = folder == sources.DEMO / name
        self.origins[name] = STAND_IN if is_stand_in else _CREDITS[name].format("a folder")
        files = {split: sources.data_file(folder, split) for split in splits}
        return sources.from_files(files, list(columns.values()), self.models.store)
