"""From a config to the jobs of the study of reading. Nothing here imports torch."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.studies.engine.store import Arguments, Job, Unkeyed, content_digest
from conceptlayers.studies.reading.config import LabelledSet, ReadingConfig
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.fingerprints import table_digest
from conceptlayers.studies.shared.study import PlanContext

RECIPE = "tagger"
_RATINGS = Path(__file__).parent / "name_ratings.csv"
_TAG_KEYS = {"answers", "answers_a_round", "check_answers", "check_trials"}
_RATING_KEYS = {"names", "points", "passages_a_name"}
_THEME_KEYS = {"themes", "themes_an_aspect", "planted", "trials", "groups", *_RATING_KEYS}


def plan(config: ReadingConfig, context: PlanContext) -> list[Job]:
    root = sources.data_root(config) if config.data.source == "folder" else sources.DEMO
    parts = []
    for name, labelled in config.reading.sets.items():
        if labelled and (folder := root / (labelled.folder or name)).is_dir():
            columns = {"study": "reading", "recipe": RECIPE, "dataset": name}
            for job in _jobs(config, context, name, labelled, folder):
                parts.append({"folder": job, "columns": columns, "title": labelled.title})
    if not parts:
        raise InputError(f"{root} has none of the sets in reading.sets.")
    arguments = {
        "parts": parts,
        "ratings": Unkeyed(_RATINGS),
        "answers": config.reading.answers,
        "is_demo": root == sources.DEMO,
    }
    return [Job("reading_tables", config.experiment, arguments, content_digest([_RATINGS]))]


def _jobs(
    config: ReadingConfig, context: PlanContext, name: str, labelled: LabelledSet, folder: Path
) -> Iterator[Job]:
    """Describe the jobs that take each of a set's measures."""
    settings = config.reading
    models = context.models
    files = [sources.data_file(folder, split) for split in labelled.splits]
    content = table_digest(files)
    shared = {
        "model": models.model,
        "nli": models.model_job(config.reader.nli),
        "files": Unkeyed(files),
        "labelled": labelled.model_copy(update={"title": "", "measures": ()}),
        "device": Unkeyed(config.compute.device),
        **models.resampling,
    }

    def job(stage: str, own: Arguments) -> Job:
        return Job(stage, name, shared | own, content, ((name, content),))

    if "tags" in labelled.measures:
        teaching = settings.model_dump(include=_TAG_KEYS)
        with_setfit = "setfit" in labelled.measures and bool(find_spec("setfit"))
        yield job("find_mentions", teaching | {"with_setfit": with_setfit})
        yield job("tag_baselines", {})
    if "themes" in labelled.measures:
        own = settings.model_dump(include=_THEME_KEYS)
        own["with_bertopic"] = bool(labelled.concepts and find_spec("bertopic"))
        own["planted"] = own["planted"] if "planted" in labelled.measures else []
        yield job("discover_themes", own)
    if "sentiment" in labelled.measures:
        yield job("judge_sentiment", {})
    if "classes" in labelled.measures:
        yield job("predict_classes", {"class_concepts": settings.class_concepts})
