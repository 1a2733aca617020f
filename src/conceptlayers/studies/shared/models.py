"""The jobs that make conceptualized models and their heads, which the studies share.

Jobs are named by their content, so a job that is described twice still runs once.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from conceptlayers.bottleneck.settings import Components, Random, Search, Selection
from conceptlayers.errors import InputError
from conceptlayers.ontology.edges import COLUMNS, read_edges
from conceptlayers.studies.engine.store import Arguments, Job, Scratch, Unkeyed, content_digest
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.candidates import Broad, Reachable, at_least
from conceptlayers.studies.shared.config import Config, DataSource, GeneralSource, ModelSource
from conceptlayers.studies.shared.fingerprints import rows_digest
from conceptlayers.studies.shared.hub import describe_model

# The sections of the config that captions read.
_CAPTIONED = {"experiment", "data", "model", "concepts", "recipe", "weld", "head", "evaluation"}


@dataclass(frozen=True)
class FittedJobs:
    """A conceptualized model: the jobs that chose, inserted and welded its deepest layer."""

    search: Job
    unwelded: Job
    welded: Job


class ModelJobs:
    """Describes the shared jobs of one config: data sets, models with layers, and heads."""

    def __init__(self, config: Config, store: Path, first_cut: int) -> None:
        self.config = config
        self.store = store
        self.first_cut = first_cut
        # The cuts of a single-layer model and, if there is one, of a double-layer model.
        self.cuts: list[tuple[int, ...]] = [(config.cuts.single,)]
        if config.cuts.double:
            self.cuts.append(config.cuts.double)
        _, architecture = describe_model(config.model, store)
        self.depth, self.width = _check_cuts(config, architecture)
        self.edge_list = sources.ontology_file(config)

        self.model = self.model_job(config.model)
        # A stage takes this to load the original.
        self.encoder = {
            "name": config.model.name,
            "folder": self.model,
            "device": Unkeyed(config.compute.device),
            "precision": config.compute.precision,
        }
        self.resampling = {"resamples": config.evaluation.resamples, "seed": config.seed}
        self.ontology = self._ontology()
        general = config.data.general
        self.general = general.name if general else None
        self.data = {general.name: self.data_job(general.name, general)} if general else {}
        self.data |= {name: self.data_job(name, task) for name, task in config.data.tasks.items()}
        self._vocabulary = content_digest([sources.DEMO_ONTOLOGY])
        self._texts: dict[str, Arguments] = {}

    def model_job(self, source: ModelSource) -> Job:
        """Describe the job that fetches a model, which may be a study's own."""
        name = source.name
        revision, _ = describe_model(source, self.store)
        arguments = {"name": name, "revision": revision}
        return Job("model", name, arguments, fingerprints=((name, revision),))

    def data_job(self, name: str, source: DataSource) -> Job:
        """Describe the job that samples and splits one data set, which may be a study's own."""
        data = self.config.data
        origin = sources.locate_data(self.config, name, source, self.store)
        arguments = {
            "name": name,
            "origin": origin,
            "columns": source.columns,
            "rows": data.row_limits(name, from_hub="hub" in origin),
            "validation_share": data.validation_share,
            "skip": source.skip if isinstance(source, GeneralSource) else None,
            "seed": self.config.seed,
        }
        fingerprint = origin.get("content") or origin["revision"]
        return Job("data", name, arguments, fingerprints=((name, fingerprint),))

    def fit(
        self,
        recipe: str,
        task: str | None,
        cuts: tuple[int, ...] | None = None,
        *,
        control: Selection | None = None,
        include: tuple[str, ...] = (),
        alone: bool = False,
    ) -> FittedJobs:
        """Describe the jobs that make a model, task-agnostic if `task` is `None`.

        It has the concepts to `include` and, unless `alone`, others selected around them. `control`
        replaces the recipe's way of selecting. With two `cuts` there are two welds in a row, and
        the second starts from the first's result.
        """
        config = self.config
        cuts = cuts or self.cuts[0]
        context = task or self.general
        if not context:
            raise InputError("A task-agnostic model needs data.general. Set scopes=[specific].")
        settings = config.recipe[recipe]
        selection = control or settings.selection
        layers = "double" if len(cuts) > 1 else "single" if cuts == self.cuts[0] else "first layer"
        label = f"{recipe} {context} {layers}"
        if control:
            label += f" {control.method}"
        elif include:
            label += f" with {include[0]}"
        at_cut = {
            "encoder": self.encoder,
            "model": self.fit(recipe, task, cuts[:-1]).welded if cuts[:-1] else None,
            "cut": cuts[-1],
            "context": self.texts(context),
            "context_tokens": config.concepts.context_tokens,
        }
        choosing: Arguments = {"selection": selection, "count": len(include)}
        if not isinstance(selection, Components):
            choosing |= {"include": include, "ground": settings.grounded}
        if not alone:
            choosing |= self._selection_arguments(selection, task, include)
        # Directions are measured against topics of the packaged vocabulary.
        background = self._vocabulary if choosing.get("ground") else None
        candidates = choosing.get("candidates")
        if background and isinstance(candidates, Broad):
            embedding = {
                "encoder": self.encoder,
                "ontology": self.ontology,
                "candidates": candidates,
            }
            choosing["known"] = Job("directions", self.ontology.label, embedding, background)
        search = Job("search", label, at_cut | choosing, background)
        building = {"search": search, "decoder": settings.decoder, "calibrate": settings.calibrated}
        unwelded = Job("insertion", label, at_cut | building)
        weld = config.weld[recipe]
        is_scored = task and layers == "single" and not (control or include)
        welding = {
            "encoder": self.encoder,
            "model": unwelded,
            "general": self.general and self.texts(self.general),
            "task": task and self.texts(task),
            "schedule": weld.schedule,
            "general_share": weld.general_share,
            "scored_epochs": weld.early_epochs if is_scored else [],
            "seed": config.weld_seed,
            "scratch": Scratch(),
            "checkpoint_seconds": Unkeyed(config.compute.checkpoint_seconds),
        }
        return FittedJobs(search, unwelded, Job("weld", label, welding))

    def classifier(self, task: str, model: Job | None, new_seeds: bool = True) -> dict[str, Job]:
        """Describe the jobs that embed a task's texts and train heads on them.

        `model` is `None` for the original. New heads never share a seed with the original's, since
        sharing one would raise their agreement.
        """
        name = model.label if model else "original"
        if model and model.stage == "insertion":
            name += " unwelded"
        label = f"{name} on {task}"
        head = self.config.head
        reading = {"encoder": self.encoder, "model": model, "texts": self.texts(task)}
        embeddings = Job("encode", label, reading)
        seeds = [2 * seed + new_seeds for seed in range(head.seeds)]
        arguments = {"data": self.data[task], "embeddings": embeddings, "seeds": seeds}
        heads = Job("heads", label, {**arguments, "settings": head})
        return {"embeddings": embeddings, "heads": heads}

    def texts(self, name: str) -> Arguments:
        """Describe the tokens and states of a task, or of the general corpus."""
        if name not in self._texts:
            self._texts[name] = self.tokenised(self.data[name])
        return self._texts[name]

    def tokenised(self, data: Job) -> Arguments:
        """Describe the jobs that tokenise any data job's texts, and cache the original's states."""
        tokens = Job("tokens", data.label, {"model": self.model, "data": data})
        arguments: Arguments = {"encoder": self.encoder, "tokens": tokens}
        arguments["gigabytes"] = self.config.compute.cache_gigabytes
        caches = [
            Job("states", data.label, arguments | {"depths": [*range(first, self.depth + 1)]})
            for first in range(self.first_cut, 0, -1)
        ]
        # An earlier run's cache from a shallower cut serves as well.
        states = next((job for job in caches if job.folder(self.store).exists()), caches[0])
        # Cached and streamed states agree, so what the cache holds is no part of a reader's key.
        return {"tokens": tokens, "states": Unkeyed(states)}

    def caption_arguments(self) -> Arguments:
        """Return the arguments that a tables stage passes to `describe_scale`."""
        return {"config": Unkeyed(self.config), "data": self.data}

    def caption_settings(self, *sections: str) -> Arguments:
        """Return the part of the config that such a stage reads, as its job's `identity`."""
        return self.config.model_dump(mode="json", include={*_CAPTIONED, *sections})

    def _selection_arguments(
        self, selection: Selection, task: str | None, own: tuple[str, ...]
    ) -> Arguments:
        """Say how many concepts to select and from what, after checking that it can be done."""
        config = self.config
        count = config.concepts.count
        arguments: Arguments = {"count": count}
        if not isinstance(selection, Components):
            candidates = self._candidates(selection, task, own)
            arguments |= {"ontology": self.ontology, "candidates": candidates}
            if self.edge_list:  # Wikipedia's size is known only after the crawl.
                _check_enough(candidates, self.edge_list, self.ontology.key, count)
            if isinstance(candidates, Reachable):
                own = candidates.initial + (("the root",) if candidates.from_root else ())
        if isinstance(selection, Random):
            arguments["seed"] = config.seed
        if count > self.width:
            raise InputError(
                f"concepts.count={count} is more than the model's width, {self.width}."
            )
        if count < len(own):
            raise InputError(f"concepts.count={count} leaves no room for {', '.join(own)}.")
        return arguments

    def _candidates(
        self, selection: Selection, task: str | None, own: tuple[str, ...]
    ) -> Reachable | Broad:
        """Say which of the ontology's concepts a selection may choose."""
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
        return Reachable(root, settings.from_root, tuple(dict.fromkeys((*settings.initial, *own))))

    def _ontology(self) -> Job:
        file = self.edge_list
        arguments = {
            "origin": Unkeyed(file) if file else self.config.ontology.wikipedia,
            "crawl_cache": Unkeyed(self.store / "wikipedia"),
        }
        label = file.name if file else "wikipedia"
        content = rows_digest([file], COLUMNS, self.store) if file else None
        return Job("ontology", label, arguments, content, ((label, content or "a crawl"),))


def metrics_part(
    job: Job, study: str, dataset: str, recipe: str, scope: str, layers: int, **more: str | int
) -> Arguments:
    """Describe a `MetricsPart`: a job that writes metrics, and the columns that its rows share."""
    columns = {"dataset": dataset, "recipe": recipe, "scope": scope, "layers": layers}
    return {"folder": job, "columns": {"study": study, **columns, **more}}


@cache
def _check_enough(candidates: Reachable | Broad, edge_list: Path, content: str, count: int) -> None:
    """Refuse an ontology with too few candidates. `content` tells the cache if the file changed."""
    at_least(count, candidates, read_edges(edge_list))


def _check_cuts(config: Config, architecture: Mapping[str, Any]) -> tuple[int, int]:
    """Check that every cut lies between two blocks, and return the model's depth and width."""
    depth = architecture.get("num_hidden_layers") or architecture.get("n_layers")
    width = architecture.get("hidden_size") or architecture.get("dim")
    if not (depth and width):
        kind = architecture.get("model_type")
        raise InputError(f"model.name={config.model.name}: can't cut a {kind!r} model.")
    single = config.cuts.single
    double = config.cuts.double
    allowed = f"the model has {depth} blocks, so a cut is 1 to {depth - 1}"
    if not 0 < single < depth:
        raise InputError(f"cuts.single={single} is out of range: {allowed}.")
    if double and not 0 < double[0] < double[1] < depth:
        raise InputError(f"cuts.double={list(double)} must be two rising cuts: {allowed}.")
    return depth, width
