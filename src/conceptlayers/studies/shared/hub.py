"""Pinning what comes from the Hugging Face hub, so that a job's key names one version of it."""

import json
from pathlib import Path
from urllib.parse import quote

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, RemoteEntryNotFoundError

from conceptlayers.errors import InputError
from conceptlayers.io.files import write_text
from conceptlayers.studies.engine.store import content_digest
from conceptlayers.studies.shared.config import ModelSource

_PROBES = {"model": "config.json", "dataset": "README.md"}


def pin(kind: str, name: str, revision: str, store: Path) -> str:
    """Return the commit that a revision named when this store first asked the hub.

    The answer is kept, so later runs need no network.
    """
    record = store / "revisions" / kind / quote(f"{name}@{revision}", safe="@")
    if not record.exists():
        try:
            commit = _commit(kind, name, revision)
        except Exception as error:  # The hub's client lets its transport's errors through.
            reason = "it is no valid id" if isinstance(error, HFValidationError) else _brief(error)
            raise InputError(f"Can't get the {kind} {name!r} from the hub: {reason}") from None
        write_text(record, commit or revision)
    return record.read_text(encoding="utf-8")


def _commit(kind: str, name: str, revision: str) -> str | None:
    """Ask for one of a repository's files, as the answer names the commit."""

    def ask(file: str) -> str | None:
        url = hf_hub_url(name, file, repo_type=kind, revision=revision)
        try:
            return get_hf_file_metadata(url, timeout=20).commit_hash
        except Exception as error:
            if not _may_pass(error):
                raise
        return get_hf_file_metadata(url, timeout=20, retry_on_errors=True).commit_hash

    try:
        return ask(_PROBES[kind])
    except RemoteEntryNotFoundError:  # A data set need not have a card.
        return ask(".gitattributes")


def _may_pass(error: Exception) -> bool:
    """Tell a busy or slow hub from one that refuses, or from a machine that is offline."""
    if isinstance(error, HfHubHTTPError):
        return error.response.status_code in (408, 429) or error.response.status_code >= 500
    # The client's transport is another package from version to version, so this goes by name.
    return "Timeout" in type(error).__name__


def describe_model(model: ModelSource, store: Path) -> tuple[str, dict[str, object]]:
    """Return a model's revision and its `config.json`. A folder's revision hashes its files."""
    folder = Path(model.name)
    if folder.is_dir():
        revision = content_digest(sorted(path for path in folder.rglob("*") if path.is_file()))
    else:
        revision = pin("model", model.name, model.revision, store)
    try:
        config = folder / "config.json"
        if not folder.is_dir():
            config = Path(hf_hub_download(model.name, config.name, revision=revision))
        return revision, json.loads(config.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read config.json of {model.name}: {_brief(error)}") from None


def _brief(error: Exception) -> str:
    """Shorten an error to the first 30 words of its first line."""
    lines = str(error).splitlines() or [type(error).__name__]
    return " ".join(lines[0].split()[:30])
