"""From a config to the jobs of the concept-BERT study. Nothing here imports torch."""

from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.studies.engine.store import Arguments, Job, Unkeyed, content_digest
from conceptlayers.studies.fill_mask.completions import CLAIRE, CLOZE
from conceptlayers.studies.fill_mask.config import FillMaskConfig
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.config import ModelSource
from conceptlayers.studies.shared.fingerprints import table_digest
from conceptlayers.studies.shared.hub import describe_model, pin

_MODEL_RATINGS = Path(__file__).parent / "model_ratings"
# The shipped ratings are of BERT's words. Another model's rated words would be just those that
# it shares with BERT, which are its better ones, so the ratings must cover nearly all.
_LEAST_RATED = 0.9


class FillMaskPlan:
    def __init__(self, config: FillMaskConfig, store: Path) -> None:
        self.config = config
        self.settings = config.fill_mask
        self.store = store
        self.revisions: dict[str, str] = {}
        self.demo = config.data.source == "demo"
        self.shipped = sources.DEMO / "protoqa" if self.demo else Path(__file__).parent
        self.model = self._pinned(self.settings.model) | {"device": Unkeyed(config.compute.device)}
        self.resampling = {"resamples": config.evaluation.resamples, "seed": config.seed}
        self.questions = self._questions()

    def jobs(self) -> list[Job]:
        """Describe the jobs that write the tables, the rating sheet and any new paraphrases."""
        settings = self.settings
        paraphrases, provenance = self._paraphrases()
        asking = {"questions": self.questions, "model": self.model}
        recipes = {}
        for name, clustering in self._recipes().items():
            completing = {"paraphrases": paraphrases, "name": name, "settings": clustering}
            recipes[name] = Job("complete", name, asking | completing)
        completed = {
            "questions": self.questions,
            "completions": [Job("baselines", "bert", asking), *recipes.values()],
            "recipes": list(recipes),
            "buffer": settings.buffer,
        }
        judged, vectors = self._judge(completed)
        arguments = {
            "questions": self.questions,
            "judged": judged,
            "norms": self._norms(),
            "recipes": recipes,
            "buffer": settings.buffer,
            "demo": self.demo,
            "split": settings.split,
            "model": Path(settings.model.name).name,
            "paraphrases": provenance,
            "vectors": vectors,
            "sheets": len(settings.own_sheets),
        }
        fingerprints = tuple(self.revisions.items())
        jobs = [
            Job("fill_mask_tables", settings.split, arguments, fingerprints=fingerprints),
            Job("rating_sheet", settings.split, completed),
        ]
        if paraphrases and settings.paraphrases == "generate":
            jobs.append(paraphrases)  # They are slow to make, so the user gets a copy.
        return jobs

    def _recipes(self) -> dict[str, Arguments]:
        """Return the settings of each chosen recipe."""
        paper = self.settings.paper
        tuned = self.settings.tuned
        encoder = {f"encoder_{key}": value for key, value in self._pinned(tuned.encoder).items()}
        known = {
            "paper": dict(paper) | {"seed": self.config.seed},
            "tuned": tuned.model_dump(exclude={"encoder"}) | encoder,
        }
        return {name: known[name] for name in self.settings.recipes}

    def _questions(self) -> Job:
        """Describe the job that reads the sentences and their answers."""
        settings = self.settings
        sentences = self.shipped / "sentences.tsv"
        files: dict[str, Path] = {}
        if self.config.data.source == "hub":
            revision = pin("dataset", settings.hub, settings.revision, self.store)
            origin: Arguments = {"hub": settings.hub, "revision": revision}
        else:
            folder = sources.data_root(self.config) / "protoqa"
            kinds = ["crowdsourced"] if self.demo else ["crowdsourced", "scraped"]
            hint = "fill_mask needs ProtoQA's answers (studies=[layers] leaves it out)"
            files = {kind: _existing_file(str(folder / f"{kind}.jsonl"), hint) for kind in kinds}
            origin = {"files": Unkeyed(files)}
        arguments = {
            "sentences": Unkeyed(sentences),
            "origin": origin,
            "split": settings.split,
            "limit": settings.sentences,
        }
        content = table_digest([sentences, *files.values()])
        fingerprint = " ".join([content, origin.get("revision", "")]).strip()
        return Job("questions", settings.split, arguments, content, (("protoqa", fingerprint),))

    def _paraphrases(self) -> tuple[Job | None, str]:
        """Describe the job that makes any paraphrases. Also say how a caption names them."""
        choice = self.settings.paraphrases
        paraphraser = self.settings.paraphraser
        if choice in (None, "none"):
            return None, "no paraphrases"
        if choice == "generate":
            arguments = self._pinned(paraphraser) | {"samples": paraphraser.samples}
            arguments |= {"seed": self.config.seed, "device": self.model["device"]}
            arguments["cache"] = Unkeyed(self.store / "paraphrases")
            origin: Arguments = {"model": self.model, "paraphraser": arguments}
            provenance = f"paraphrases by {Path(paraphraser.name).name}"
        else:
            file = self.shipped / "paraphrases.json"
            provenance = "the shipped model-written paraphrases"
            if choice != "shipped":
                file = _existing_file(
                    choice, "fill_mask.paraphrases is shipped, generate, none or a file"
                )
                provenance = f"paraphrases from {file.name}"
            origin = {"file": Unkeyed(file), "content": content_digest([file])}
        job = Job(
            "paraphrase", self.settings.split, {"questions": self.questions, "origin": origin}
        )
        return job, provenance

    def _judge(self, completed: Arguments) -> tuple[Job, str]:
        """Describe the job that scores completions, and name its word vectors for a caption."""
        settings = self.settings
        sheets = [_existing_file(sheet, "fill_mask.ratings") for sheet in settings.own_sheets]
        is_shipped = settings.ratings == "shipped" and not self.demo
        if is_shipped:
            sheets = [_MODEL_RATINGS / "completions.csv"]
        files = list(sheets)
        if settings.word2vec:
            file = _existing_file(settings.word2vec, "fill_mask.word2vec")
            files.append(file)
            vectors: Arguments = {"path": Unkeyed(file)}
            name = file.name
        else:
            vectors = self._pinned(settings.vectors)
            name = f"the centred input embeddings of {Path(settings.vectors.name).name}"
        arguments = {
            "sheets": Unkeyed(sheets),
            "least_rated": _LEAST_RATED if is_shipped else 0,
            "vectors": vectors,
            **self.resampling,
        }
        return Job("judge", settings.split, completed | arguments, table_digest(files)), name

    def _norms(self) -> Job | None:
        """Describe the job that scores CLAIRE and the cloze norms, if the data folder has any."""
        settings = self.settings
        recipes = self._recipes()
        is_test = settings.split == "test"
        # CLAIRE decides a claim and has one split, so no settings are to be chosen on it.
        rated = self._optional_file(CLAIRE, "dev") if is_test else None
        answered = self._optional_file(CLOZE, "test" if is_test else "train")
        claire: dict[str, Job] = {}
        rater: dict[str, Path] = {}
        cloze = None
        if rated:
            for name in settings.recipes:
                limits = filter(None, [settings.sentences, settings.claire_sentences.get(name)])
                own = {"name": name, "settings": recipes[name], "limit": min(limits, default=None)}
                claire[name] = self._completing("claire", name, CLAIRE, rated, own)
            rater = {"file": rated, "sheet": _MODEL_RATINGS / "claire.csv"}
        if answered and "tuned" in recipes:
            own = {"settings": recipes["tuned"], "limit": settings.sentences}
            cloze = self._completing("cloze", settings.split, CLOZE, answered, own)
        if not (claire or cloze):
            return None
        arguments = {"claire": claire, "cloze": cloze, "rater": Unkeyed(rater)}
        scoring = {"buffer": settings.buffer, **self.resampling}
        content = table_digest(rater.values())
        return Job("judge_norms", settings.split, arguments | scoring, content)

    def _optional_file(self, name: str, split: str) -> Path | None:
        if self.config.data.source != "folder":
            return None
        folder = sources.data_root(self.config) / name
        return sources.data_file(folder, split) if folder.exists() else None

    def _completing(self, stage: str, label: str, dataset: str, file: Path, own: Arguments) -> Job:
        """Describe a job in which the masked LM completes the sentences of one file."""
        content = table_digest([file])
        arguments = {"file": Unkeyed(file), "model": self.model, **own}
        return Job(stage, label, arguments, content, ((dataset, content),))

    def _pinned(self, model: ModelSource) -> Arguments:
        """Name a model by its exact revision, and note that revision for the report."""
        self.revisions[model.name] = describe_model(model, self.store)[0]
        return {"name": model.name, "revision": self.revisions[model.name]}


def _existing_file(path: str, context: str) -> Path:
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"{context}: there is no file {path}.")
    return file
