"""From a config to the jobs of the meaning study. Nothing here imports torch."""

from collections.abc import Iterator
from pathlib import Path

from conceptlayers.bottleneck.settings import Random
from conceptlayers.errors import InputError
from conceptlayers.studies.engine.store import Arguments, Job, Unkeyed, content_digest
from conceptlayers.studies.meaning.config import ATTACH, MeaningConfig
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.models import ModelJobs, metrics_part

_SENTENCES = "restaurant_aspects"  # the data set's name, and its folder's
_STAND_IN = sources.DEMO / _SENTENCES / "train.tsv"


class MeaningPlan:
    def __init__(self, config: MeaningConfig, models: ModelJobs) -> None:
        self.config = config
        self.settings = config.meaning
        self.models = models
        self.has_aspects = not self.settings.table_4.alone
        self.included: tuple[str, ...] = ()
        if self.has_aspects:
            self.included = (*self.settings.aspects, *self.settings.unrelated)
        self.columns = [*self.settings.aspects, *self.settings.other_aspects]

    def jobs(self) -> list[Job]:
        """Describe the job that renders the tables, and through it all the jobs that it reads."""
        config = self.config
        models = self.models
        parts: list[Arguments] = []
        sentiment = self.settings.dataset or ""
        file = self._aspect_file() if sentiment in config.data.tasks else None
        for recipe in config.recipe:
            for task in config.data.tasks:
                parts += [_part(job, task, recipe) for job in self._topics(recipe, task)]
            if file:
                model = models.fit(recipe, sentiment, include=self.included).welded
                if self.has_aspects:
                    aspects = self._aspects(recipe, sentiment, model, file)
                    parts += [_part(job, _SENTENCES, recipe) for job in aspects]
                parts += self._table_4(recipe, sentiment, model, file)
        if file and self.has_aspects and self.settings.attach_rows:
            parts.append(_part(self._attached(sentiment, file), _SENTENCES, ATTACH))
        arguments = {"parts": parts, "stand_in": file == _STAND_IN, **models.caption_arguments()}
        return [
            Job("meaning_tables", config.experiment, arguments, models.caption_settings("meaning"))
        ]

    def _topics(self, recipe: str, task: str) -> Iterator[Job]:
        """Describe the jobs that ask whether a task's concepts suit its texts.

        A single layer's scores don't depend on its weld, so the controls stay unwelded.
        """
        models = self.models
        label = f"{recipe} on {task}"
        reading = {"encoder": models.encoder, "texts": models.texts(task), **models.resampling}
        main = models.fit(recipe, task).welded
        random = models.fit(recipe, task, control=Random()).unwelded
        compared = {"models": {"main": main, "random_concepts": random}, "data": models.data[task]}
        yield Job("top_concepts", label, reading | compared)
        classes = self.config.data.tasks[task].classes
        if classes:
            named = models.fit(recipe, task, include=tuple(classes), alone=True).unwelded
            naming = {"model": named, "unrelated": random, "data": models.data[task]}
            naming["embeddings"] = models.classifier(task, None)["embeddings"]
            yield Job("class_names", label, reading | naming)
        deleting = {"encoder": models.encoder, "model": main, "data": models.data[task]}
        deleting["heads"] = models.classifier(task, main)["heads"]
        yield Job(
            "attribute", label, deleting | dict(self.settings.contributions) | models.resampling
        )

    def _aspects(self, recipe: str, task: str, model: Job, file: Path) -> Iterator[Job]:
        """Describe the jobs that find and remove aspects in labelled restaurant sentences."""
        models = self.models
        settings = self.settings
        data = self._sentences(file)
        shared = {"encoder": models.encoder, "model": model, "texts": models.tokenised(data)}
        shared |= {"data": data, "unrelated": settings.unrelated, **models.resampling}
        yield Job("mentions", recipe, shared | {"aspects": settings.aspects})
        heads = models.classifier(task, model)["heads"]
        erasing = {"heads": heads, "aspects": self.columns, "settings": settings.erasure}
        yield Job("erase", recipe, shared | erasing)

    def _attached(self, task: str, file: Path) -> Job:
        """Describe the job that removes the same aspects with a model from `attach`."""
        models = self.models
        arguments = {
            "encoder": models.encoder,
            "reviews": models.data[task],
            "rows": self.settings.attach_rows,
            "data": self._sentences(file),
            "heads": models.classifier(task, None, new_seeds=False)["heads"],
            "aspects": self.columns,
            "removed": list(self.settings.erasure.keywords),
            "unrelated": self.settings.unrelated,
        }
        return Job("erase_attached", task, arguments | models.resampling)

    def _sentences(self, file: Path) -> Job:
        """Describe the job that reads the labelled restaurant sentences."""
        # The halves don't follow `seed`, as the method was designed on the first of them.
        arguments = {"file": Unkeyed(file), "columns": self.columns, "seed": 0}
        content = content_digest([file])
        return Job("aspects", _SENTENCES, arguments, content, ((_SENTENCES, content),))

    def _table_4(self, recipe: str, task: str, model: Job, file: Path) -> Iterator[Arguments]:
        """Describe the metrics of attenuating the recipe's concept of Table 4, if it has one."""
        models = self.models
        concept = self.settings.table_4.concepts.get(recipe)
        if not concept:
            return
        guaranteed = models.guaranteed_concepts(recipe, task, self.included)
        if concept not in guaranteed:
            choice = f"Choose from {', '.join(guaranteed)}, or set" if guaranteed else "Set"
            raise InputError(
                f"meaning.table_4.concepts.{recipe}={concept} may not be in the layer. "
                f"{choice} it to null."
            )
        classifier = models.classifier(task, model)
        removing = {"encoder": models.encoder, "model": model, "concept": concept}
        reviews = {"texts": models.texts(task), "data": models.data[task], **classifier}
        yield _part(Job("intervene", recipe, removing | reviews), task, recipe)

        aspect = self.settings.erasure.first_aspect
        if concept == aspect and self.has_aspects:
            return  # `erase` measures this edit.
        data = self._sentences(file)
        sentences = {"texts": models.tokenised(data), "data": data, "heads": classifier["heads"]}
        sentences |= {"aspect": aspect, "aspects": self.columns, **models.resampling}
        yield _part(Job("intervene_sentences", recipe, removing | sentences), _SENTENCES, recipe)

    def _aspect_file(self) -> Path:
        """Find the sentences that are labelled by aspect.

        We know of no copy on the hub to rely on, so a run on hub data gets the demo's stand-in.
        """
        path = self.settings.path
        if path:
            file = Path(path).expanduser()
            if not file.is_file():
                raise InputError(f"meaning.path={path}: there is no such file.")
            return file
        if self.config.data.source != "folder":
            return _STAND_IN
        try:
            return sources.data_file(sources.data_root(self.config) / _SENTENCES, "train")
        except InputError as error:
            raise InputError(f"{error} Set meaning.path, or meaning.dataset=null.") from None


def _part(job: Job, dataset: str, recipe: str) -> Arguments:
    return metrics_part(job, "meaning", dataset, recipe, "specific", 1) | {"stage": job.stage}
