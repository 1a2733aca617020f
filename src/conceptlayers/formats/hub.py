"""Saved models on the Hugging Face hub. Its client is imported only when a hub id is given."""

import glob
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from conceptlayers.errors import InputError, first_line
from conceptlayers.formats.card import model_card
from conceptlayers.formats.manifest import CARD, MANIFEST, read_manifest

Source = str | os.PathLike[str]  # a folder, or a hub id


def is_hub_id(source: Source) -> bool:
    """Whether `source` is a string of the form owner/name, at which nothing lies on the disk."""
    return (
        isinstance(source, str)
        and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source, re.ASCII) is not None
        and not Path(source).exists()
    )


def locate(source: Source, revision: str | None = None, token: str | None = None) -> Path:
    """The folder with a saved model's manifest, which is checked. No other file is downloaded."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a folder or a hub id, not a {type(source).__name__}.")
    if not is_hub_id(source):
        folder = Path(source).expanduser()
        read_manifest(folder)
        if revision is not None:
            raise InputError(f"{source} is a folder, and only a hub id has revisions.")
        return folder
    from huggingface_hub import hf_hub_download

    with _refusal_reported(f"There is no folder {source}, and it can't be loaded from the hub"):
        manifest = hf_hub_download(str(source), MANIFEST, revision=revision, token=token)
    folder = Path(manifest).parent
    read_manifest(folder)
    return folder


def download(source: Source, revision: str | None = None, token: str | None = None) -> Path:
    """The folder with a whole saved model. From the hub come just the files in its manifest."""
    folder = locate(source, revision, token)
    if is_hub_id(source):
        from huggingface_hub import snapshot_download

        listed = [glob.escape(name) for name in read_manifest(folder)["files"]]
        commit = folder.name  # The cache names a folder by its commit, while a branch may move.
        with _refusal_reported(f"Can't download {source}"):
            snapshot_download(str(source), revision=commit, token=token, allow_patterns=listed)
    return folder


def upload(
    save: Callable[[Path], None],
    repo_id: str,
    private: bool,
    message: str | None,
    token: str | None,
) -> str:
    """Upload the folder that `save` writes, in place of any earlier one, and return the commit."""
    from huggingface_hub import HfApi

    api = HfApi(token=token)
    failure = f"Can't push to {repo_id}"
    with _refusal_reported(failure):
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        present = api.list_repo_files(repo_id)
    if "config.json" in present:
        raise InputError(f"Won't push to {repo_id}: it holds a model without concepts.")
    with tempfile.TemporaryDirectory(prefix="conceptlayers-") as scratch:
        folder = Path(scratch, "model")
        save(folder)
        (folder / CARD).write_text(model_card(read_manifest(folder), repo_id), encoding="utf-8")
        with _refusal_reported(failure):
            commit = api.upload_folder(
                repo_id=repo_id,
                folder_path=folder,
                commit_message=message or "Upload a model with concepts",
                delete_patterns=["original/*", "encoder/*"],
            )
    return commit.oid


@contextmanager
def _refusal_reported(failure: str) -> Iterator[None]:
    """Turn the client's errors, which run to many lines, into one that starts with `failure`."""
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    login = "Log in with `hf auth login`, or pass a token"
    try:
        yield
    except (errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled, httpx.TransportError):
        raise InputError(f"{failure}: the hub can't be reached.") from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{failure}: it has no such revision.") from None
    except errors.RemoteEntryNotFoundError:
        raise InputError(f"{failure}: it lacks {MANIFEST} or a file named there.") from None
    except errors.RepositoryNotFoundError:
        raise InputError(f"{failure}: it doesn't exist, or is closed to you. {login}.") from None
    except errors.HfHubHTTPError as error:
        if error.response.status_code in (401, 403):
            raise InputError(f"{failure}: you may not. {login} that may.") from None
        raise InputError(f"{failure}: {error.server_message or first_line(error)}") from None
    except errors.HFValidationError as error:
        raise InputError(f"{failure}: {first_line(error)}") from None
