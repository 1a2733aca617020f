"""Saved models on the Hugging Face hub. Its client is imported only when a hub id is given."""

import glob
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from conceptlayers.errors import InputError, first_line
from conceptlayers.formats.card import earlier_in, model_card
from conceptlayers.formats.manifest import CARD, MANIFEST, read_manifest, saved_manifest
from conceptlayers.io.files import read_whole

Source = str | os.PathLike[str]  # a folder, or a hub id


class Pushed(NamedTuple):
    repo_id: str  # with its owner
    commit: str
    manifest: dict[str, Any]


def is_hub_id(source: Source) -> bool:
    """Whether `source` is a string of the form owner/name, at which nothing lies on the disk."""
    return (
        isinstance(source, str)
        and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source, re.ASCII) is not None
        and not read_whole(Path(source), Path(source).exists)
    )


def locate(source: Source, revision: str | None = None, token: str | None = None) -> Path:
    """The folder with a saved model's manifest, which is checked. No other file is downloaded."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a folder or a hub id, not {type(source).__name__}.")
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
    save: Callable[[Path], dict[str, Any]],
    repo_id: str,
    check: Callable[[str, dict[str, Any] | None], None] | None,
    private: bool,
    message: str | None,
    token: str | None,
) -> Pushed:
    """Upload the folder that `save` writes, in place of any model that `check` allows."""
    from huggingface_hub import HfApi

    api = HfApi(token=token)
    with (
        _refusal_reported(f"Can't push to {repo_id}"),
        tempfile.TemporaryDirectory(prefix="conceptlayers-") as scratch,
    ):
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        found = api.model_info(repo_id)
        if private and not found.private:
            raise InputError(
                f"Won't push to {repo_id}: it is public, and a model holds words of your texts. "
                "Make it private, or pass private=False."
            )
        present = api.list_repo_files(repo_id, revision=found.sha)
        if "config.json" in present:
            raise InputError(f"Won't push to {repo_id}: it holds a model without concepts.")
        before, folder = Path(scratch, "before"), Path(scratch, "model")
        for name in {MANIFEST, CARD} & {*present}:
            api.hf_hub_download(repo_id, name, revision=found.sha, local_dir=before)
        replaced = saved_manifest(before)
        if check:
            check(repo_id, replaced)
        manifest = save(folder)
        (folder / CARD).write_bytes(model_card(manifest, repo_id, earlier_in(before)))
        commit = api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            commit_message=message or "Upload a model with concepts",
            delete_patterns=[*map(glob.escape, replaced["files"])] if replaced else None,
            parent_commit=found.sha,  # The hub refuses it if someone else has pushed meanwhile.
        )
    return Pushed(repo_id, commit.oid, manifest)


@contextmanager
def _refusal_reported(failure: str) -> Iterator[None]:
    """Turn the client's errors, which run to many lines, into one that starts with `failure`."""
    from huggingface_hub import errors

    login = "Log in with `hf auth login`, or pass a token"
    try:
        yield
    except (errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled):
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
        if error.response.status_code == 412:
            raise InputError(f"{failure}: someone else pushed meanwhile.") from None
        raise InputError(f"{failure}: {error.server_message or first_line(error)}") from None
    # The client's major versions have different libraries for HTTP. This is the base of its errors.
    except errors.HTTPError:  # type: ignore[attr-defined]
        raise InputError(f"{failure}: the hub can't be reached.") from None
    except errors.HFValidationError as error:
        raise InputError(f"{failure}: {first_line(error)}") from None
