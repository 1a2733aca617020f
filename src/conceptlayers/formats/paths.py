"""Keeping the paths of the user's machine out of a saved folder."""

import json
import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

# Where transformers and training scripts note the origin of a model, a tokenizer or its data.
_PATH_KEY = re.compile(r"(name_or_path|_file|_path|_dir|_folder)$")
# Their values are tokens, labels and prompts, however much one looks like a path.
_TEXT_KEY = re.compile(r"(token|tokens|tokens_decoder|id2label|label2id|prompts|chat_template)$")


def last_name(name: str) -> str:
    """A model's name or, if that is a path, its last part."""
    return PureWindowsPath(name).name if _is_path(name) else name  # It takes either separator.


def remove_paths(folder: Path) -> None:
    """Drop each path from the configs in a model's own folder. It loads without them."""
    for file in folder.rglob("*config*.json"):
        config = json.loads(file.read_bytes())
        cleaned = _without_paths(config)
        if cleaned != config:
            file.write_text(json.dumps(cleaned, indent=2), encoding="utf-8")


def _without_paths(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_paths(item) for item in value if not _is_path(item)]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        if _TEXT_KEY.search(key):
            kept[key] = item
        elif not (_is_path(item) or (_PATH_KEY.search(key) and item and isinstance(item, str))):
            kept[key] = _without_paths(item)
    return kept


def _is_path(value: Any) -> bool:
    """Whether it starts as a path does on any system, or is one that exists here."""
    if not isinstance(value, str) or not re.search(r"\w[/\\]|[/\\]\w", value):
        return False
    starts_as_one = re.match(r"(~|\.{0,2}|[A-Za-z]:|\\)[/\\][\w.]", value) is not None
    return starts_as_one or os.path.lexists(value)
