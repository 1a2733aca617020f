"""From a config to the jobs of the themes study. Nothing here imports torch."""

from importlib.util import find_spec
from pathlib import Path

from conceptlayers.studies.engine.store import Arguments, Job, Unkeyed, content_digest
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.fingerprints import table_digest
from conceptlayers.studies.shared.models import ModelJobs
from conceptlayers.studies.themes.config import Corpus, ThemesConfig

RECIPE = "attach"  # in `metrics.csv`
RATINGS = Path(__file__).with_name("name_ratings.csv")
_STAND_IN = Corpus(
    title="Restaurant sentences (model-written stand-in)",
    test=None,
    aspects=["price", "food", "service", "ambience"],
)


def plan(config: ThemesConfig, models: ModelJobs) -> list[Job]:
    """Describe the job that writes the tables, which needs all the others."""
    folders = [
        (folder, corpus)
        for name, corpus in config.themes.corpora.items()
        if (folder := sources.own_folder(config, name))
    ]
    parts = [
        _part(config, models, folder, corpus, measure)
        for folder, corpus in folders or [(sources.DEMO / "restaurant_aspects", _STAND_IN)]
        for measure in corpus.measures
    ]
    arguments = {"parts": parts, "ratings": Unkeyed(RATINGS), "experiment": config.experiment}
    return [Job("theme_tables", config.experiment, arguments, content_digest([RATINGS]))]


def _part(
    config: ThemesConfig, models: ModelJobs, folder: Path, corpus: Corpus, measure: str
) -> Arguments:
    settings = config.themes
    splits = ["train", corpus.test] if corpus.aspects and corpus.test else ["train"]
    files = [sources.data_file(folder, split) for split in splits]
    arguments = {
        "model": models.model_job(config.model),
        "files": Unkeyed(files),
        "aspects": corpus.aspects,
        "rows": corpus.rows,
        "device": Unkeyed(config.compute.device),
        **models.resampling,
    }
    stage = "judge_sentiment"
    if measure == "themes":
        stage = "discover_themes"
        arguments |= settings.model_dump(exclude={"corpora"})
        arguments["with_bertopic"] = bool(corpus.aspects and find_spec("bertopic"))
    else:
        arguments["nli"] = models.model_job(config.reader.nli)
    content = table_digest(files)
    job = Job(stage, folder.name, arguments, content, ((folder.name, content),))
    columns = {"study": "themes", "recipe": RECIPE, "dataset": folder.name}
    return {"folder": job, "columns": columns, "title": corpus.title}
