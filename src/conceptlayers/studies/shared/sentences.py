"""Planning the job that reads restaurant sentences, which people labelled by aspect."""

from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.studies.engine.store import Job, Unkeyed
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.fingerprints import table_digest

SENTENCES = "restaurant_aspects"  # the data set's name, and its folder's
STAND_IN = sources.DEMO / SENTENCES / "train.tsv"


def find_sentences(config: Config, path: str | None) -> Path | None:
    """Find the file at `path`, or else the data folder's, if it has one.

    We know of no copy on the hub to rely on, so a run on hub data gets the demo's stand-in.
    """
    if path:
        file = Path(path).expanduser()
        if not file.is_file():
            raise InputError(f"meaning.path={path}: there is no such file.")
        return file
    if config.data.source != "folder":
        return STAND_IN
    folder = sources.own_folder(config, SENTENCES)
    return folder and sources.data_file(folder, "train")


def sentences_job(file: Path, columns: list[str]) -> Job:
    """Describe the job that reads the sentences, with a column for each aspect."""
    # The halves don't follow `seed`, as the method was designed on the first of them.
    arguments = {"file": Unkeyed(file), "columns": columns, "seed": 0}
    content = table_digest([file])
    return Job("aspects", SENTENCES, arguments, content, ((SENTENCES, content),))


def describe_sentences(is_stand_in: bool) -> str:
    """Say in a caption which sentences are scored, and whose they are."""
    origin = "They and their labels are from a file, such as SemEval-2014's."
    if is_stand_in:
        origin = "They are the demo's model-written, model-labelled stand-in."
    return f"Only the held-out half of the restaurant sentences is scored. {origin}"
