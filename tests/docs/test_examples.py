"""A page's examples run in order, in one folder. A `text` block is what the last one printed."""

import re
import shlex
import shutil
from importlib.util import find_spec

import pandas as pd
import pytest
from samples import ROOT, demo_rows

from conceptlayers import find_themes
from conceptlayers.cli import main
from conceptlayers.ontology.edges import general_ontology
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.shared.sources import DEMO

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
HOTEL = ROOT / "examples/reviews.csv"


def tiered(page):
    """Welding four models takes a minute."""
    tier = pytest.mark.slow if page.name == "your-model.md" else pytest.mark.full
    return pytest.param(page, marks=tier, id=page.name)


@pytest.mark.usefixtures("no_data_folder")
@pytest.mark.parametrize("page_file", [*map(tiered, PAGES)])
def test_the_examples_run(page_file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    reviews = demo_rows("restaurant_aspects")[::4]
    reviews.assign(stars=reviews.index % 5 + 1).to_csv("reviews.csv", index=False)
    (tmp_path / "examples").mkdir()
    pd.read_csv(HOTEL)[::8].to_csv("examples/reviews.csv", index=False)
    # Embedding all 1,591 topics would be most of each fit's time.
    topics = general_ontology()
    few = topics.subgraph([*topics][:130]).copy()
    monkeypatch.setattr("conceptlayers.ontology.vocabulary.general_ontology", lambda: few)
    namespace = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page_file.read_text(), re.DOTALL):
        printed = capsys.readouterr().out
        if language == "python":
            exec(code, namespace)
        elif language == "text":
            assert printed.split() == code.split()
        elif language == "csv":
            (tmp_path / "answers.csv").write_text(code)
        elif language == "yaml":
            check_data_set(code, tmp_path)
        elif language == "sh":
            for line in code.splitlines():
                check_command(
                    shlex.split(re.sub(r"^(\w+=\S+ )*(\./run )?", "", line), comments=True),
                    tmp_path,
                )


@pytest.mark.slow
def test_the_readmes_page_shows_the_new_complaint():
    reviews = pd.read_csv(HOTEL)
    differences = find_themes(reviews.text, by=reviews.month).differences
    assert differences.query("measure == 'point'").concept.str.contains("lift").any()


def plan(conf, folder, overrides):
    """Every job of the run, on the demo's data. test_workflow.py runs such jobs."""
    overrides += f" data.source=folder data.root={DEMO} ontology.source=demo"
    return Pipeline(conf, folder / "results", {"overrides": f"studies=[layers] {overrides}"}).jobs


def check_command(words, folder):
    if words[0] == "conceptlayers":
        assert main(words[1:]) == 0
    elif words[0] == "snakemake":
        given = words[-1].removeprefix("overrides=") if "--config" in words else ""
        demo_rows("ag_news").rename(columns={"label": "team"}).to_csv("tickets.csv")
        assert plan(ROOT / "conf", folder, given)
    elif words[0] == "python":
        assert words[1] == "-m"
        assert find_spec(words[2])
    else:
        assert words == ["pytest"], "an example that nothing checks"


def check_data_set(code, folder):
    conf = shutil.copytree(ROOT / "conf", folder / "conf")
    (conf / "data/tickets.yaml").write_text(code)
    demo_rows("ag_news").rename(columns={"label": "team"}).to_csv("tickets.csv")
    jobs = plan(conf, folder, "data=[ag_news,tickets]").values()
    assert any(job.stage == "evaluate" and job.label.endswith("tickets") for job in jobs)


@pytest.mark.parametrize("page_file", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page_file):
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page_file.read_text()):
        target = page_file.parent / link if link else page_file
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.replace(" ", "-")) for heading in headings
            ]
