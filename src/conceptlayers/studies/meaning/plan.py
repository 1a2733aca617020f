"""From a config to the jobs of the meaning study. Nothing here imports torch."""

from collections.abc import Iterator
from pathlib import Path

from conceptlayers.bottleneck.settings import Random
from conceptlayers.errors import InputError
from conceptlayers.studies.engine.store import Arguments, Job
from conceptlayers.studies.meaning.config import MeaningConfig
from conceptlayers.studies.shared.models import ModelJobs, metrics_part
from conceptlayers.studies.shared.sentences import (
    SENTENCES,
    STAND_IN,
    find_sentences,
    sentences_job,
)


class MeaningPlan:
    def __init__(self, config: MeaningConfig, models: ModelJobs) -> None:
        self.config = config
        self.settings = config.meaning
        self.models = models
        names = (*self.settings.aspects, *self.settings.unrelated, *self.settings.table_4.concepts)
        self.included = tuple(dict.fromkeys(names))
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
                sentences = sentences_job(file, self.columns)
                aspects = self._aspects(recipe, sentiment, model, sentences)
                parts += [_part(job, SENTENCES, recipe) for job in aspects]
                if self.settings.table_4.concepts:
                    parts += self._table_4(recipe, sentiment, model, sentences)
        arguments = {"parts": parts, "stand_in": file == STAND_IN, **models.caption_arguments()}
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

    def _aspects(self, recipe: str, task: str, model: Job, data: Job) -> Iterator[Job]:
        """Describe the jobs that find and remove aspects in labelled restaurant sentences."""
        models = self.models
        settings = self.settings
        shared = {"encoder": models.encoder, "model": model, "texts": models.tokenised(data)}
        shared |= {"data": data, "unrelated": settings.unrelated, **models.resampling}
        yield Job("mentions", recipe, shared | {"aspects": settings.aspects})
        heads = models.classifier(task, model)["heads"]
        erasing = {"heads": heads, "aspects": self.columns, "settings": settings.erasure}
        yield Job("erase", recipe, shared | erasing)

    def _table_4(self, recipe: str, task: str, model: Job, data: Job) -> Iterator[Arguments]:
        """Describe the metrics of attenuating each of Table 4's concepts by each factor."""
        models = self.models
        table_4 = self.settings.table_4
        classifier = models.classifier(task, model)
        editing = {"encoder": models.encoder, "model": model, "concepts": table_4.concepts}
        editing["factors"] = sorted(set(table_4.factors))
        reviews = {"texts": models.texts(task), "data": models.data[task], **classifier}
        yield _part(Job("intervene", recipe, editing | reviews), task, recipe)

        sentences = {"texts": models.tokenised(data), "data": data, "heads": classifier["heads"]}
        sentences |= {"aspect": self.settings.erasure.first_aspect, "aspects": self.columns}
        job = Job("intervene_sentences", recipe, editing | sentences | models.resampling)
        yield _part(job, SENTENCES, recipe)

    def _aspect_file(self) -> Path:
        file = find_sentences(self.config, self.settings.path)
        if not file:
            raise InputError(
                f"data.root has no folder {SENTENCES}. Set meaning.path, or meaning.dataset=null."
            )
        return file


def _part(job: Job, dataset: str, recipe: str) -> Arguments:
    return metrics_part(job, "meaning", dataset, recipe, "specific", 1) | {"stage": job.stage}
