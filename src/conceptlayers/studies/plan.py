"""From a config to the jobs of the Concept Layers study. Nothing here imports torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conceptlayers.errors import InputError
from conceptlayers.ontology.edges import read_edges
from conceptlayers.studies import sources
from conceptlayers.studies.candidates import Broad, Reachable, enough
from conceptlayers.studies.config import (
    Components,
    Config,
    Random,
    Recipe,
    Search,
    Selection,
    Source,
)
from conceptlayers.studies.hub import describe_model
from conceptlayers.studies.store import Job, Unkeyed, content_digest

# The sections of the config that the tables read.
_CAPTIONED = {
    "experiment",
    "data",
    "model",
    "concepts",
    "recipe",
    "weld",
    "head",
    "intervention",
    "evaluation",
}


@dataclass(frozen=True)
class Fitted:
    """A conceptualized model: the jobs that chose, inserted and welded its deepest layer."""

    search: Job
    unwelded: Job
    welded: Job


class LayersPlan:
    """Jobs are named by their content, so a job that is described twice still runs once."""

    def __init__(self, config: Config, store: Path) -> None:
        self.config, self.store = config, store
        self.cuts = [(config.cuts.single,), *filter(None, [config.cuts.double])]
        revision, architecture = describe_model(config.model, store)
        self.depth = _check_cuts(config, architecture)
        self.edge_list = sources.ontology_file(config)
        self._check_count(architecture)
        _check_intervention(config)

        name = config.model.name
        compute = config.compute
        arguments = {"name": name, "revision": revision, "device": Unkeyed(compute.device)}
        self.model = Job("model", name, arguments)
        self.encoder = {
            "folder": self.model,
            "device": Unkeyed(compute.device),
            "precision": compute.precision,
        }
        self.ontology = self._ontology()
        self.general = config.data.general.name
        self.data = {self.general: self._data(self.general, config.data.general)}
        self.data |= {name: self._data(name, task) for name, task in config.data.tasks.items()}

    def jobs(self) -> list[Job]:
        """The jobs whose files are the study's results."""
        tasks, recipes = self.config.data.tasks, self.config.recipe
        ontology = self.edge_list.name if self.edge_list else "a capped crawl of Wikipedia"
        if self.edge_list == sources.DEMO_ONTOLOGY:
            ontology = "the demo's model-written ontology"
        arguments = {
            "config": Unkeyed(self.config),
            "captions": self.config.model_dump(mode="json", include=_CAPTIONED),
            "data": self.data,
            "ontology": ontology,
            "published": content_digest(sorted(Path(__file__).parent.glob("published/*.csv"))),
            "scores": [score for task in tasks for score in self._scores(task)],
            "concept_sets": {
                task: {recipe: self._fit(recipe, task, self.cuts[0]).search for recipe in recipes}
                for task in tasks
            },
            "intervention": self._intervention(),
        }
        return [Job("layer_tables", self.config.experiment, arguments)]

    def _scores(self, task: str) -> list[dict[str, Any]]:
        config, single = self.config, self.cuts[0]
        original = self._classifier(task, "original", None, new_seeds=False)

        def score(
            model: dict[str, Job], columns: tuple[str, str, int, str], main: Job | None = None
        ) -> dict[str, Any]:
            arguments = {"data": self.data[task], "original": original, "model": model}
            label = model["heads"].label
            job = Job("evaluate", label, {**arguments, "main": main, **self._bootstrap()})
            return _result(job, task, *columns)

        reseeded = self._classifier(task, "original", None)
        scores = [
            score(original, ("none", "original", 0, "main")),
            score(reseeded, ("none", "original", 0, "head_seeds")),
        ]
        for recipe in config.recipe:
            for scope, context in (("agnostic", None), ("specific", task)):
                for cuts in self.cuts:
                    welded = self._fit(recipe, context, cuts).welded
                    model = self._classifier(task, welded.label, welded)
                    scores.append(score(model, (recipe, scope, len(cuts), "main")))
            fitted = self._fit(recipe, task, single)
            main = self._classifier(task, fitted.welded.label, fitted.welded)["embeddings"]
            for variant, control in self._controls(recipe, task).items():
                model = self._classifier(task, f"{recipe} {variant}", control)
                scores.append(score(model, (recipe, "specific", 1, variant), main))
        return scores

    def _controls(self, recipe: str, task: str) -> dict[str, Job]:
        single = self.cuts[0]
        controls = {
            "no_weld": self._fit(recipe, task, single).unwelded,
            "random_concepts": self._fit(recipe, task, single, Random()).welded,
            "principal_components": self._fit(recipe, task, single, Components()).welded,
        }
        wanted = dict(self.config.controls)
        return {variant: job for variant, job in controls.items() if recipe in wanted[variant]}

    def _fit(
        self, name: str, task: str | None, cuts: tuple[int, ...], control: Selection | None = None
    ) -> Fitted:
        """A double model is two welds in a row: the second starts from the first's result."""
        recipe, context = self.config.recipe[name], task or self.general
        before = self._fit(name, task, cuts[:-1]).welded if cuts[:-1] else None
        label = f"{name} {context} cut {'+'.join(map(str, cuts))}"
        label += f" {control.method}" if control else ""
        at_cut = {"encoder": self.encoder, "model": before, "cut": cuts[-1]}
        arguments = {
            "context": self._texts(context),
            "context_tokens": self.config.concepts.context_tokens,
            **self._selection(recipe, control or recipe.selection, task),
        }
        search = Job("search", label, at_cut | arguments)
        unwelded = Job("insertion", label, at_cut | {"search": search, "decoder": recipe.decoder})
        arguments = {
            "encoder": self.encoder,
            "model": unwelded,
            "general": self._texts(self.general),
            "task": task and self._texts(task),
            "settings": self.config.weld[name],
            "seed": self.config.seed,
        }
        return Fitted(search, unwelded, Job("weld", label, arguments))

    def _selection(self, recipe: Recipe, selection: Selection, task: str | None) -> dict[str, Any]:
        arguments: dict[str, Any] = {"selection": selection, "count": self.config.concepts.count}
        if not isinstance(selection, Components):
            candidates = self._candidates(selection, task)
            arguments |= {"ontology": self.ontology, "candidates": candidates}
            arguments["centred"] = recipe.centred
        if isinstance(selection, Random):
            arguments["seed"] = self.config.seed
        return arguments

    def _candidates(self, selection: Selection, task: str | None) -> Reachable | Broad:
        ontology = self.config.ontology
        root = ontology.root or (None if self.edge_list else ontology.wikipedia.root)
        if not isinstance(selection, Search):
            leaves = ontology.general_leaves
            if leaves is None:
                leaves = self.edge_list == sources.DEMO_ONTOLOGY
            return Broad(root, ontology.general_depth, leaves)
        if task is None:
            return Reachable(root, True, ())
        settings = self.config.data.tasks[task]
        return Reachable(root, settings.from_root, tuple(settings.initial))

    def _classifier(
        self, task: str, name: str, model: Job | None, new_seeds: bool = True
    ) -> dict[str, Job]:
        """New heads never share a seed with the original's, as agreement would then flatter."""
        label, head = f"{name} on {task}", self.config.head
        reading = {"encoder": self.encoder, "model": model, "texts": self._texts(task)}
        embeddings = Job("encode", label, reading)
        seeds = [2 * seed + new_seeds for seed in range(head.seeds)]
        arguments = {"data": self.data[task], "embeddings": embeddings, "seeds": seeds}
        heads = Job("heads", label, {**arguments, "settings": head})
        return {"embeddings": embeddings, "heads": heads}

    def _intervention(self) -> dict[str, Any] | None:
        config, settings = self.config, self.config.intervention
        task, recipe = settings.dataset, settings.recipe
        if task not in config.data.tasks or recipe not in config.recipe or not settings.factors:
            return None
        welded = self._fit(recipe, task, self.cuts[0]).welded
        arguments = {
            "encoder": self.encoder,
            "model": welded,
            "texts": self._texts(task),
            "data": self.data[task],
            **self._classifier(task, welded.label, welded),
            "concept": settings.concept,
            "factors": settings.factors,
        }
        job = Job("intervene", welded.label, arguments | self._bootstrap())
        return _result(job, task, recipe, "specific", 1, "intervention")

    def _bootstrap(self) -> dict[str, Any]:
        return {"resamples": self.config.evaluation.resamples, "seed": self.config.seed}

    def _data(self, name: str, source: Source) -> Job:
        data, columns = self.config.data, {"text": source.column}
        rows, skip = {"train": data.general.rows}, data.general.skip
        if name in data.tasks:
            columns["label"] = data.tasks[name].label
            rows, skip = {"train": data.train_rows, "test": data.test_rows}, None
        arguments = {
            "name": name,
            "origin": sources.locate_data(self.config, name, source, list(rows), self.store),
            "columns": columns,
            "rows": rows,
            "validation_share": data.validation_share,
            "skip": skip,
            "seed": self.config.seed,
        }
        return Job("data", name, arguments)

    def _texts(self, name: str) -> dict[str, Any]:
        tokens = Job("tokens", name, {"model": self.model, "data": self.data[name]})
        arguments = {
            "encoder": self.encoder,
            "tokens": tokens,
            "depths": list(range(min(cuts[0] for cuts in self.cuts), self.depth + 1)),
            "gigabytes": self.config.compute.cache_gigabytes,
        }
        # Cached and streamed states agree, so what the cache holds is no part of a reader's key.
        return {"tokens": tokens, "states": Unkeyed(Job("states", name, arguments))}

    def _ontology(self) -> Job:
        file, wikipedia = self.edge_list, self.config.ontology.wikipedia
        arguments = {
            "origin": Unkeyed(file) if file else wikipedia,
            "content": file and content_digest([file]),
            "crawl_cache": Unkeyed(self.store / "wikipedia"),
        }
        return Job("ontology", file.name if file else "wikipedia", arguments)

    def _check_count(self, architecture: dict[str, Any]) -> None:
        """Wikipedia's size is known only after the crawl, so there the search checks it."""
        config, count = self.config, self.config.concepts.count
        if self.edge_list:
            edges = read_edges(self.edge_list)
            methods: list[Selection] = [recipe.selection for recipe in config.recipe.values()]
            if set(config.controls.random_concepts) & set(config.recipe):
                methods.append(Random())
            pools = [self._candidates(m, t) for m in methods for t in (None, *config.data.tasks)]
            for candidates in dict.fromkeys(pools):
                enough(candidates, edges, count)
        if count > (width := architecture["hidden_size"]):
            raise InputError(f"concepts.count={count} is more than the model's width, {width}.")


def _result(
    job: Job, dataset: str, recipe: str, scope: str, layers: int, variant: str
) -> dict[str, Any]:
    columns = {"dataset": dataset, "recipe": recipe, "scope": scope, "layers": layers}
    return {"folder": job, "columns": {"study": "layers", **columns, "variant": variant}}


def _check_cuts(config: Config, architecture: dict[str, Any]) -> int:
    """The model's number of blocks, if every cut lies between two of them."""
    if not {"num_hidden_layers", "hidden_size"} <= set(architecture):
        kind = architecture.get("model_type")
        raise InputError(f"model.name={config.model.name}: can't cut a {kind!r} model.")
    depth: int = architecture["num_hidden_layers"]
    single, double = config.cuts.single, config.cuts.double
    allowed = f"the model has {depth} blocks, so a cut is 1 to {depth - 1}"
    if not 0 < single < depth:
        raise InputError(f"cuts.single={single} is out of range: {allowed}.")
    if double and not 0 < double[0] < double[1] < depth:
        raise InputError(f"cuts.double={list(double)} must be two rising cuts: {allowed}.")
    return depth


def _check_intervention(config: Config) -> None:
    """Only a concept that the search starts from is sure to be in the layer."""
    settings = config.intervention
    task, recipe = config.data.tasks.get(settings.dataset), config.recipe.get(settings.recipe)
    if not (task and recipe and settings.factors):
        return
    certain = task.initial[: config.concepts.count - task.from_root]
    if not isinstance(recipe.selection, Search) or settings.concept not in certain:
        raise InputError(
            f"intervention.concept={settings.concept} may not be in the layer: it needs a recipe "
            f"that searches, from data.tasks.{settings.dataset}.initial. "
            "To skip Table 4, set intervention.factors=[]."
        )
