"""A damaged manifest is refused before any model is loaded."""

import json
import shutil

import pytest
from samples import ROOT

from conceptlayers import Tagger
from conceptlayers.errors import InputError
from conceptlayers.formats.manifest import MANIFEST, read_manifest

KEPT = ROOT / "tests/formats"


def places(value, path=()):
    """Yield the path of each key in a manifest."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(inner, (*path, key))


def without(text, path):
    manifest = holder = json.loads(text)
    for key in path[:-1]:
        holder = holder[key]
    del holder[path[-1]]
    return json.dumps(manifest)


def swap(concepts):
    concepts[0], concepts[1] = concepts[1], concepts[0]


def test_any_change_to_a_saved_manifest_is_refused(tmp_path):
    Tagger.from_pretrained(KEPT / "4-tagger/model", device="cpu").save_pretrained(tmp_path / "m")
    file = tmp_path / "m" / MANIFEST
    saved = file.read_text(encoding="utf-8")
    swapped = json.loads(saved)
    swap(swapped["layers"][0]["concepts"])
    swap(swapped["tagger"]["reader"]["concepts"])
    lacking = [
        without(saved, path)
        for path in places(swapped)
        if "concepts" not in path[:-1] and path != ("checksum",)
    ]
    assert len(lacking) > 50
    for damaged in [json.dumps(swapped), *lacking]:
        file.write_text(damaged, encoding="utf-8")
        with pytest.raises(InputError, match="has changed since it was saved"):
            read_manifest(file.parent)
    file.write_text(
        json.dumps(json.loads(saved), indent=4, sort_keys=True), "utf-8", newline="\r\n"
    )
    assert read_manifest(file.parent) == json.loads(saved)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda m: swap(m["layers"][0]["concepts"]),
        lambda m: swap(m["attachment"]["reader"]["concepts"]),
        lambda m: m["layers"][0].pop("concepts"),
        lambda m: m["attachment"].pop("reader"),
        lambda m: m.pop("attachment"),
        lambda m: m["about"].pop("original"),
    ],
)
def test_an_older_manifest_must_agree_with_itself(tmp_path, spoil):
    file = shutil.copyfile(KEPT / "3-classifier/model" / MANIFEST, tmp_path / MANIFEST)
    manifest = read_manifest(tmp_path)
    spoil(manifest)
    file.write_text(json.dumps(manifest), encoding="utf-8")
    with pytest.raises(InputError, match=r"is damaged: conceptlayers\.json has no valid"):
        read_manifest(tmp_path)
