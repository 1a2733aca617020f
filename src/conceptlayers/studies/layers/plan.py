"""From a config to the jobs of the Concept Layers study. Nothing here imports torch."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from conceptlayers.bottleneck.settings import Components, Random
from conceptlayers.studies.engine.store import Arguments, Job, content_digest
from conceptlayers.studies.layers.config import LayersConfig
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.models import ModelJobs, metrics_part

AFTER_EPOCH = "after_epoch"  # the `variant` of an unfinished weld's rows, whose `k` is the epoch


class LayersPlan:
    def __init__(self, config: LayersConfig, models: ModelJobs) -> None:
        self.config = config
        self.models = models

    def jobs(self) -> list[Job]:
        """Describe the job that renders the tables, and through it all the jobs that it reads."""
        models = self.models
        tasks = self.config.data.tasks
        arguments = {
            **models.caption_arguments(),
            "ontology": self._describe_ontology(),
            "scores": [score for task in tasks for score in self._scores(task)],
            "concept_sets": {
                task: {recipe: models.fit(recipe, task).search for recipe in self.config.recipe}
                for task in tasks
            },
            "scored_welds": {task: self._scored_welds(task) for task in tasks},
        }
        published = content_digest(sorted(Path(__file__).parent.glob("published/*.csv")))
        identity = [models.caption_settings(), published]
        return [Job("layer_tables", self.config.experiment, arguments, identity)]

    def _describe_ontology(self) -> str:
        edge_list = self.models.edge_list
        if edge_list == sources.DEMO_ONTOLOGY:
            return "the packaged, model-written ontology"
        return edge_list.name if edge_list else "a capped crawl of Wikipedia"

    def _scores(self, task: str) -> Iterator[Arguments]:
        """Describe the evaluations of one task: the original, each recipe's models and controls."""
        models = self.models
        original = models.classifier(task, None, new_seeds=False)

        def evaluate(classifier: dict[str, Job], main: Job | None = None) -> Job:
            arguments = {"data": models.data[task], "original": original, "model": classifier}
            arguments |= {"main": main, **models.resampling}
            return Job("evaluate", classifier["heads"].label, arguments)

        def part(
            job: Job, recipe: str, scope: str, layers: int, variant: str, **more: int
        ) -> Arguments:
            return metrics_part(job, "layers", task, recipe, scope, layers, variant=variant, **more)

        yield part(evaluate(original), "none", "original", 0, "main")
        yield part(evaluate(models.classifier(task, None)), "none", "original", 0, "head_seeds")
        doubled = self.config.double_tasks
        all_cuts = models.cuts if doubled is None or task in doubled else models.cuts[:1]
        for recipe in self.config.recipe:
            for scope, cuts in product(self.config.scopes, all_cuts):
                welded = models.fit(recipe, task if scope == "specific" else None, cuts).welded
                job = evaluate(models.classifier(task, welded))
                yield part(job, recipe, scope, len(cuts), "main")
            main = models.classifier(task, models.fit(recipe, task).welded)["embeddings"]
            for variant, control in self._controls(recipe, task).items():
                job = evaluate(models.classifier(task, control), main)
                yield part(job, recipe, "specific", 1, variant)
        for recipe, weld in self._scored_welds(task).items():
            for epoch in self.config.weld[recipe].early_epochs:
                label = f"{weld.label} after epoch {epoch}"
                unfinished = Job("after_epoch", label, {"weld": weld, "epoch": epoch})
                job = evaluate(models.classifier(task, unfinished))
                yield part(job, recipe, "specific", 1, AFTER_EPOCH, k=epoch)

    def _scored_welds(self, task: str) -> dict[str, Job]:
        """Describe a task's welds that are also scored before they end, by their recipe."""
        config = self.config
        if "specific" not in config.scopes:
            return {}
        scored = [recipe for recipe in config.recipe if config.weld[recipe].early_epochs]
        return {recipe: self.models.fit(recipe, task).welded for recipe in scored}

    def _controls(self, recipe: str, task: str) -> dict[str, Job]:
        """Describe the models that differ in one thing from a recipe's, by their variant's name."""
        if "specific" not in self.config.scopes:
            return {}
        controls = self.config.controls
        fit = self.models.fit
        jobs = {}
        if recipe in controls.no_weld:
            jobs["no_weld"] = fit(recipe, task).unwelded
        if recipe in controls.random_concepts:
            jobs["random_concepts"] = fit(recipe, task, control=Random()).welded
        if recipe in controls.principal_components:
            jobs["principal_components"] = fit(recipe, task, control=Components()).welded
        return jobs
