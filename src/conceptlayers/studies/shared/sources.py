"""Where a run's data and ontology come from: a folder, the hub or the demo."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from conceptlayers.errors import InputError
from conceptlayers.io.decoding import COMPRESSIONS
from conceptlayers.io.reading import SUFFIXES
from conceptlayers.ontology.etiquette import Etiquette
from conceptlayers.studies.engine.store import Arguments, Job, Unkeyed
from conceptlayers.studies.shared.config import Config, DataSource, TaskSource, Wikipedia
from conceptlayers.studies.shared.fingerprints import rows_digest
from conceptlayers.studies.shared.hub import pin

DEMO = Path(__file__).parents[1] / "demo"
DEMO_ONTOLOGY = Path(__file__).parents[2] / "ontology" / "general.tsv"
NAME_A_FOLDER = 'name a folder with --config overrides="data.root=DIR"'


def locate_data(config: Config, name: str, source: DataSource, store: Path) -> Arguments:
    """Tell the data stage where a data set is, along with what identifies its content."""
    task = source if isinstance(source, TaskSource) else None
    columns = list(source.columns.values())
    if task and task.path:
        paths = {"train": task.path, "test": task.test_path}
        files = {split: Path(path).expanduser() for split, path in paths.items() if path}
        missing = [file for file in files.values() if not file.is_file()]
        if missing:
            raise InputError(f"The data set {name}: there is no file {missing[0]}.")
        own_split = {} if task.test_path else {"test_share": task.test_share}
        return from_files(files, columns, store) | own_split
    if config.data.source == "hub" or (source.hub and not source.follows_source):
        if not source.hub:
            raise InputError(f"The data set {name} has no hub id and no path: {NAME_A_FOLDER}.")
        revision = pin("dataset", source.hub, source.revision, store)
        test = {"test": task.test_split} if task else {}
        origin = {"hub": source.hub, "subset": source.subset, "revision": revision}
        return {**origin, "stretches": source.stretches, **test}
    if task and not (source.hub or config.data.root or config.data.source == "demo"):
        raise InputError(f"Name the data set's file, as in data.tasks.{name}.path=tickets.csv.")
    splits = ["train", "test"] if task else ["train"]
    files = {split: data_file(data_root(config) / name, split) for split in splits}
    return from_files(files, columns, store)


def from_files(files: dict[str, Path], columns: Sequence[str], store: Path) -> Arguments:
    """Describe the origin of a data set that has a file for each split."""
    return {"files": Unkeyed(files), "content": rows_digest(files.values(), columns, store)}


def data_root(config: Config) -> Path:
    """Return the folder that holds the run's data sets."""
    if config.data.source == "demo":
        return DEMO
    if not config.data.root:
        raise InputError("data.source=folder needs data.root or CONCEPTLAYERS_DATA.")
    root = Path(config.data.root).expanduser()
    if not root.is_dir():
        raise InputError(f"data.root={config.data.root}: there is no such folder.")
    return root


def own_folder(config: Config, name: str) -> Path | None:
    """Find a data set that only `data.root` can provide, if the run has it."""
    if config.data.source != "folder":
        return None
    folder = data_root(config) / name
    return folder if folder.is_dir() else None


def data_file(folder: Path, stem: str) -> Path:
    """Find the one table in `folder` that has this stem, in whichever format."""
    found = _tables(folder, stem, usual=[".parquet", ".csv", ".tsv", ".jsonl"])
    if len(found) != 1:
        raise InputError(
            f"Expected one file {folder / stem} ending in one of {', '.join(SUFFIXES)}, "
            f"but found {len(found)}."
        )
    return found[0]


def _tables(folder: Path, stem: str, usual: Sequence[str]) -> list[Path]:
    """List the files whose stem matches a pattern, in the formats that `read_rows` takes.

    If some have a `usual` suffix, the others are taken for notes or exports and are left out.
    """
    patterns = [stem + suffix + packed for suffix in SUFFIXES for packed in ("", *COMPRESSIONS)]
    found = [
        path
        for path in folder.glob("[!.]*")
        if any(fnmatchcase(path.name.lower(), pattern) for pattern in patterns)
    ]
    return [path for path in found if path.suffix.lower() in usual] or found


def ontology_file(config: Config) -> Path | None:
    """Find the ontology's edge list. `None` means that Wikipedia is to be crawled."""
    source = config.ontology.source
    path = config.ontology.path
    if source == "auto":
        following = {"folder": "file", "hub": config.ontology.for_hub_data, "demo": "demo"}
        kind = "file" if path else following[config.data.source]
    else:
        kind = source
    if kind != "file":
        return DEMO_ONTOLOGY if kind == "demo" else None
    if path:
        file = Path(path).expanduser()
        if not file.is_file():
            raise InputError(f"ontology.path={path}: there is no such file.")
        return file
    if config.data.source != "folder":
        raise InputError("ontology.source=file needs ontology.path.")
    folder = data_root(config) / "ontology"
    found = _tables(folder, "*", usual=[".csv", ".tsv"])
    if len(found) != 1:
        raise InputError(
            f"Expected one edge list in {folder}, but found {len(found)}. Set ontology.path."
        )
    return found[0]


def crawl_minutes(job: Job) -> int:
    """Tell how long a job's crawl takes at the wiki's rate. A job that doesn't crawl gets 0."""
    crawl = job.arguments.get("origin")
    if not isinstance(crawl, Wikipedia):
        return 0
    return Etiquette.of(crawl.api_url).minutes(crawl.max_requests)


def crawl_forecasts(jobs: Iterable[Job]) -> list[str]:
    """Say how long each crawl among some jobs takes."""
    origins = [job.arguments.get("origin") for job in jobs]
    crawls = [origin for origin in origins if isinstance(origin, Wikipedia)]
    return [Etiquette.of(crawl.api_url).forecast(crawl.max_requests) for crawl in crawls]
