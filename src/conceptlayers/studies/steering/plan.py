"""From a config to the jobs of the steering study. Nothing here imports torch."""

import math
from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.studies.engine.store import Arguments, Job, Unkeyed, content_digest
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.models import ModelJobs
from conceptlayers.studies.steering.chat_plan import ChatPlan
from conceptlayers.studies.steering.config import DecoderBottleneck, SteeringConfig


class SteeringPlan:
    def __init__(self, config: SteeringConfig, models: ModelJobs) -> None:
        self.config = config
        self.settings = config.steering
        self.models = models
        self.device = Unkeyed(config.compute.device)

    def jobs(self) -> list[Job]:
        """Describe the job that renders the tables, and through it all the jobs that it reads."""
        config = self.config
        settings = self.settings
        wanted = config.data.tasks if settings.datasets is None else settings.datasets
        tasks = {
            name: task
            for name, task in config.data.tasks.items()
            if task.classes and name in wanted
        }
        arguments = {
            "settings": settings,
            "judged": [self._continuations(name) for name in tasks],
            "replies": ChatPlan(config, self.models, settings.chat).jobs() if settings.chat else [],
            "bottleneck": self._bottleneck(settings.bottleneck) if settings.bottleneck else None,
            "titles": {name: task.title for name, task in tasks.items()},
            "general": self.models.general,
            "source": config.data.source,
            **self.models.resampling,
        }
        return [Job("steering_tables", config.experiment, arguments)]

    def _continuations(self, task: str) -> Job:
        """Describe the job that judges the base model's samples for one data set's classes."""
        settings = self.settings
        attaching = {
            "original": self.models.model_job(settings.model),
            "reader": self.models.model_job(self.config.reader.encoder),
            "concepts": self._concepts(task),
            "data": self.models.data[task],
            "rows": settings.attach_rows,
        }
        shared = {"seed": self.config.seed, "device": self.device}
        writing = shared | {
            "model": Job("attach_classes", task, attaching | shared),
            "sampling": settings.sampling.model_dump(),
            "data": self._labelled(task),
        }
        towards = writing | {"openings": settings.openings, "prompt": settings.prompt}
        methods = [("unsteered", 0.0), ("prompt", 0.0), ("main", 1.0)]
        main = {"methods": methods, "per_class": self._per_class(task, settings.samples)}
        written = [Job("steer_towards", task, towards | main)]

        if task == settings.focus and settings.away:
            per_class = self._per_class(task, settings.away.samples)
            away = {"words": settings.away.words, "per_class": per_class}
            written.append(Job("steer_away", f"{task} away", writing | away))
        if task == settings.focus and settings.curve:
            further = [
                (variant, strength)
                for variant, strengths in settings.curve.strengths.items()
                for strength in dict.fromkeys(strengths)
                if (variant, strength) not in methods
            ]
            curve = {"methods": further, "per_class": self._per_class(task, settings.curve.samples)}
            written += [Job("steer_towards", f"{task} curve", towards | curve)] if further else []
        return self._judged(task, written)

    def _judged(self, task: str, written: list[Job]) -> Job:
        settings = self.settings
        arguments = {
            "written": written,
            "dataset": task,
            "data": self._labelled(task),
            "encoder": self.models.model_job(settings.encoder),
            "judge_rows": settings.judge_rows,
            "logistic_c": settings.logistic_c,
            "scorer": self.models.model_job(settings.scorer),
            "device": self.device,
        }
        return Job("judge_samples", task, arguments)

    def _bottleneck(self, settings: DecoderBottleneck) -> Job:
        if not self.models.general:
            raise InputError("steering.bottleneck is welded on data.general, which is null.")
        arguments = {
            "original": self.models.model_job(settings.model),
            "data": self.models.data[self.models.general],
            "counts": sorted(set(settings.concepts)),
            "weld_tokens": settings.weld_tokens,
            "held_out_rows": settings.held_out_rows,
            "seed": self.config.seed,
            "device": self.device,
            "precision": self.config.compute.precision,
        }
        vocabulary = content_digest([sources.DEMO_ONTOLOGY])
        return Job("weld_decoder", Path(settings.model.name).name, arguments, vocabulary)

    def _labelled(self, task: str) -> Arguments:
        return {
            "folder": self.models.data[task],
            "classes": self.config.data.tasks[task].classes,
            "attach_rows": self.settings.attach_rows,
        }

    def _concepts(self, task: str) -> list[str]:
        return (self.config.data.tasks[task].classes or [])[: self.settings.max_classes]

    def _per_class(self, task: str, samples: int) -> int:
        return math.ceil(samples / len(self._concepts(task)))
