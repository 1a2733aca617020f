"""The command with no data source, on a stand-in for the hub: its plan, and the jobs that get data.

The ids, subsets, splits and columns are those of the real data sets. The texts are made up.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import hub
import numpy as np
import pandas as pd
import pytest
from samples import ROOT, demo_rows

from conceptlayers.studies.composing import load_config
from conceptlayers.studies.fallback import settle_source
from conceptlayers.studies.shared import hub as pinning
from conceptlayers.studies.shared import sources

pytestmark = pytest.mark.usefixtures("no_data_folder")

# In a new process, because the hub's address is read on import.
SCRIPT = """
import importlib, json, sys
from pathlib import Path
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.shared.sources import crawl_forecasts, crawl_minutes

def plan(overrides):
    return Pipeline(Path(sys.argv[1]), Path("results"), {"overrides": overrides})

bare = plan("studies=[layers,meaning,fill_mask,counterfactuals]")
for job in bare.jobs.values():
    if job.stage in ("data", "cebab", "questions", "ontology"):
        out = Path(job.stage, job.label)
        out.mkdir(parents=True)
        importlib.import_module(job.module).run(out, **job.resolved(bare.store))
paper = plan("experiment=paper studies=[layers] data=[ag_news] recipe=[paper]")
facts = {
    "fallback": bare.fallback,
    "forecasts": {"bare": crawl_forecasts(bare.jobs.values()), "paper": paper.notices(2)[:1]},
    "paper_minutes": max(map(crawl_minutes, paper.jobs.values())),
}
Path("facts.json").write_text(json.dumps(facts))
"""
# The training and test rows of the data on which results/reference was made.
REFERENCE_ROWS = {
    "ag_news": (9608, 7600),
    "yelp_polarity": (5696, 3000),
    "dbpedia_14": (4530, 2800),
    "bios": (3832, 1277),
    "wikitext": (2185, 0),
}


def load(*overrides):
    return load_config(ROOT / "conf", overrides)


def made_up(count):
    """Texts that differ, and that compression can't shrink to nothing."""
    letters = np.random.default_rng(count).bytes(20 * count).hex()
    return [letters[start : start + 40] for start in range(0, len(letters), 40)]


def labelled(count, classes):
    return pd.DataFrame({"text": made_up(count), "label": np.arange(count) % classes})


def dbpedia(count):
    labels = np.repeat(range(14), count // 14)
    return pd.DataFrame({"label": labels, "title": "A title", "content": made_up(count)})


def wikitext(count):
    lines = np.array(made_up(count), dtype=object)
    lines[0::3] = ""
    lines[1::6] = " = = A heading = = \n"
    return pd.DataFrame({"text": lines})


def bios(count):
    """Nurses and surgeons are 8.2% of the real rows, and a twelfth of these."""
    rows = labelled(count, 24).rename(columns={"text": "hard_text", "label": "profession"})
    return rows.assign(profession=rows.profession + 2, gender=np.arange(count) // 24 % 2)


def protoqa(prefix, column):
    file = ROOT / "src/conceptlayers/studies/fill_mask/sentences.tsv"
    ids = [line.split("\t")[0] for line in file.read_text().splitlines() if line.startswith(prefix)]
    clusters = {"count": [2, 1], "clusterid": ["0", "1"], "answers": [["a", "b"], ["c"]]}
    return {"validation": pd.DataFrame({"id": ids, column: [clusters] * len(ids)})}


def uploaded(splits):
    """The files of a data set that has no card, whose splits are known by their names alone."""
    return {".gitattributes": b""} | {
        f"data/{split}-00000-of-00001-0123456789abcdef.parquet": hub.parquet(rows)
        for split, rows in splits.items()
    }


def models_in(tree):
    """Find the models' ids in a config. The biographies' entry looks like one, but has a column."""
    if isinstance(tree, dict) and {"name", "revision"} <= tree.keys() and "column" not in tree:
        yield tree["name"]
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from models_in(branch)


def repositories():
    def splits(make, train, test, *arguments):
        return {"train": make(train, *arguments), "test": make(test, *arguments)}

    reviews = {split: demo_rows("cebab", split) for split in ("train_exclusive", "validation")}
    answers = {
        "proto_qa_cs": protoqa("r", "answers-cleaned"),
        "proto_qa": protoqa("dev-scraped", "answer-clusters"),
    }
    articles = {"train": [wikitext(90_000), wikitext(90_001)], "test": wikitext(4358)}
    model = {"config.json": b'{"num_hidden_layers": 6, "hidden_size": 384}'}
    return dict.fromkeys(models_in(load_config(ROOT / "conf").model_dump()), model) | {
        "fancyzhx/ag_news": hub.repository({"default": splits(labelled, 120_000, 7600, 4)}),
        "fancyzhx/yelp_polarity": hub.repository(
            {"plain_text": splits(labelled, 140_000, 38_000, 2)}
        ),
        "fancyzhx/dbpedia_14": hub.repository({"dbpedia_14": splits(dbpedia, 140_000, 70_000)}),
        "Salesforce/wikitext": hub.repository(
            {"wikitext-103-v1": articles, "wikitext-2-v1": {"train": wikitext(9)}}
        ),
        "CEBaB/CEBaB": uploaded(reviews),
        "LabHC/bias_in_bios": uploaded(splits(bios, 257_478, 99_069) | {"dev": bios(48)}),
        "community-datasets/proto_qa": hub.repository(answers),
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    served = repositories()
    sent = Counter()
    with hub.serve(served, sent) as endpoint:
        local = {"HF_ENDPOINT": endpoint, "HF_HOME": "hf", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
        local |= {"CONCEPTLAYERS_DATA": "", "CONCEPTLAYERS_CONTACT": "me@example.org"}
        command = [sys.executable, "-c", SCRIPT, ROOT / "conf"]
        subprocess.run(command, cwd=folder, env=os.environ | local, check=True)
    facts = json.loads((folder / "facts.json").read_text())
    return SimpleNamespace(folder=folder, served=served, sent=sent, **facts)


def summary(run, name):
    return json.loads((run.folder / "data" / name / "summary.json").read_text())


@pytest.mark.parametrize("failures", [[429], [503, 502]])
def test_a_busy_hub_is_asked_again(tmp_path, monkeypatch, failures):
    with hub.serve({"a/b": {"README.md": b""}}, failures=failures) as endpoint:
        monkeypatch.setattr(pinning, "hf_hub_url", partial(pinning.hf_hub_url, endpoint=endpoint))
        assert pinning.pin("dataset", "a/b", "main", tmp_path) == hub.COMMIT


def test_after_a_fallback_the_next_command_asks_the_hub_again(tmp_path, monkeypatch):
    config = load_config(ROOT / "conf").data
    served = {each.hub: {"README.md": b""} for each in (config.general, *config.tasks.values())}
    with hub.serve(served, failures=[403]) as endpoint:
        monkeypatch.setattr(pinning, "hf_hub_url", partial(pinning.hf_hub_url, endpoint=endpoint))
        settled = [settle_source(load, [], tmp_path) for _ in range(2)]
    assert [each.config.data.source for each in settled] == ["demo", "hub"]


def test_it_takes_the_hubs_data_and_the_packaged_ontology(run):
    assert run.fallback is None
    assert [path.name for path in run.folder.glob("ontology/*")] == ["general.tsv"]
    assert run.forecasts["bare"] == []


def test_the_published_set_up_crawls_and_says_first_how_long_that_takes(run):
    (forecast,) = run.forecasts["paper"]
    assert "50,000 requests" in forecast
    assert "4.6 hours" in forecast
    assert run.paper_minutes >= 50_000 / 200


@pytest.mark.parametrize("name", REFERENCE_ROWS)
def test_it_takes_as_many_rows_as_the_reference_run(run, name):
    rows = summary(run, name)["rows"]
    assert (rows["train"] + rows["validation"], rows.get("test", 0)) == REFERENCE_ROWS[name]


def test_those_are_the_real_datas_sizes(real_data):
    for name, sizes in REFERENCE_ROWS.items():
        train = pd.read_parquet(real_data / name / "train.parquet")
        if name == "wikitext":
            assert (~train.text.str.strip().str.fullmatch("(=.*=)?")).sum() == sizes[0]
        else:
            assert (len(train), len(pd.read_parquet(real_data / name / "test.parquet"))) == sizes


@pytest.mark.parametrize(
    "name",
    [
        "fancyzhx/ag_news",
        "fancyzhx/yelp_polarity",
        "fancyzhx/dbpedia_14",
        "Salesforce/wikitext",
        "LabHC/bias_in_bios",
    ],
)
def test_it_downloads_a_small_part_of_a_large_data_set(run, name):
    sent = sum(size for path, size in run.sent.items() if path.startswith(f"/datasets/{name}/"))
    assert 0 < sent < 0.25 * sum(map(len, run.served[name].values()))


def test_a_sample_of_a_sorted_file_has_every_class_in_like_numbers(run):
    for split in ("train", "test"):
        labels = pd.read_parquet(run.folder / f"data/dbpedia_14/{split}.parquet").label
        shares = labels.value_counts(normalize=True)
        assert len(shares) == 14
        assert shares.between(0.8 / 14, 1.2 / 14).all()


def test_each_study_gets_its_own_data(run):
    assert summary(run, "bios")["classes"] == ["13", "25"]
    biographies = pd.read_parquet(run.folder / "data/bios/test.parquet")
    served = bios(99_069).set_index("hard_text").loc[biographies.text]
    assert biographies.group.tolist() == served.gender.tolist()
    assert biographies.label.tolist() == (served.profession == 25).tolist()
    assert pd.read_parquet(run.folder / "cebab/cebab/cases.parquet").edited.notna().sum() == 32
    assert len(json.loads((run.folder / "questions/test/questions.json").read_text())) == 100


@pytest.mark.parametrize(
    ("override", "crawls"),
    [
        ("seed=1", False),
        ("ontology.source=wikipedia", True),
        ("ontology.wikipedia.max_depth=2", True),
        ("ontology.wikipedia.max_depth=2 ontology.source=demo", False),
        ("experiment=paper ontology.for_hub_data=demo", False),
    ],
)
def test_a_crawl_is_made_on_request(override, crawls):
    config = settle_source(load, ["data.source=hub", *override.split()], Path()).config
    assert (sources.ontology_file(config) is None) == crawls


@pytest.mark.parametrize(
    ("overrides", "from_hub", "limits"),
    [
        ([], False, {"train": 10_000, "test": 7600}),
        (["data.train_rows=20000", "data.test_rows=null"], True, {"train": 20_000, "test": None}),
    ],
)
def test_the_references_sizes_bind_neither_a_folder_nor_a_given_number(overrides, from_hub, limits):
    data = load_config(ROOT / "conf", overrides).data
    assert data.row_limits("yelp_polarity", from_hub=from_hub) == limits
