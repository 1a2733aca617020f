"""The rules against the plan, and the registry's seams. Snakemake only plans here."""

import re
import shutil
import subprocess
import sys

import pytest
from runs import TINY, snakemake
from samples import ROOT

from conceptlayers.studies.engine.stages import stage_files
from conceptlayers.studies.pipeline import Pipeline
from conceptlayers.studies.registry import STUDIES
from conceptlayers.studies.shared.sources import DEMO

pytestmark = pytest.mark.usefixtures("no_data_folder")

MAMS = ["mams/train.csv", "mams/validation.csv"]
WELD_INPUT = '        unwelded=made_by("insertion"),\n'


def dry_run_with_edit(folder, old, new, succeed):
    """Plan a run with a copy of the workflow, whose rule `weld` is edited."""
    for name in ("workflow", "profiles", "conf"):
        shutil.copytree(ROOT / name, folder / name)
    snakefile = shutil.copy(ROOT / "Snakefile", folder)
    rules = folder / "workflow/rules/welding.smk"
    assert old in rules.read_text()
    rules.write_text(rules.read_text().replace(old, new))
    return snakemake(folder, f"experiment=demo {TINY}", "-n", snakefile=snakefile, succeed=succeed)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (WELD_INPUT, "", r'rule weld has a job .* Add insertion=made_by\("insertion"\)'),
        ('made_by("insertion")', 'made_by("insert")', "'insert', which is no stage"),
        ('seed=setting("seed")', "seed=3", "sets the param seed"),
        ('stored("weld")', '"elsewhere/{key}"', r'No rule .* stored\("weld"\)'),
    ],
)
def test_a_rule_that_disagrees_with_its_jobs_gets_one_line(tmp_path, old, new, message):
    output = dry_run_with_edit(tmp_path, old, new, succeed=False)
    assert re.match(f"Error: .*{message}", output.splitlines()[-1])
    assert "Traceback" not in output


def test_a_user_can_add_a_dependency(tmp_path):
    extra = '        note="note.txt",\n'
    rule = '\n\nrule write_note:\n    output: "note.txt"\n    shell: "touch {output}"\n'
    last_line = "        pipeline.execute(wildcards.key, threads)\n"
    text = (ROOT / "workflow/rules/welding.smk").read_text()
    edited = text.replace(WELD_INPUT, WELD_INPUT + extra).replace(last_line, last_line + rule)
    assert re.search(r"^write_note +1$", dry_run_with_edit(tmp_path, text, edited, True), re.M)


def test_each_param_is_an_argument_of_its_rules_jobs(tmp_path):
    # The demo leaves some rules out, so these are the default settings on its data.
    overrides = f"data.source=folder data.root={DEMO} ontology.source=demo"
    others = [f"{overrides} {choice}" for choice in ("studies=[steering]", "sweep=published")]
    # Planning reads no table, so empty files stand for the data sets that the demo lacks.
    answers = ["protoqa/crowdsourced.jsonl", "protoqa/scraped.jsonl"]
    shutil.copytree(DEMO, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("protoqa"))
    for name in (*answers, "claire/dev.csv", "cloze_norms/test.csv", *MAMS):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    others.append(f"data.root={tmp_path} studies=[fill_mask,mentions,themes] ontology.source=demo")
    plans = [{"overrides": text} for text in ("experiment=demo", *others)]
    jobs = [job for plan in plans for job in Pipeline(ROOT / "conf", tmp_path, plan).jobs.values()]
    arguments = {(job.stage, name) for job in jobs for name in job.arguments}
    text = "".join(file.read_text() for file in ROOT.glob("workflow/rules/*.smk"))
    shown = {
        (stage, name)
        for rule in text.split("rule ")
        for stage in re.findall(r'stored\("(\w+)"\)', rule)
        for name in re.findall(r'setting\("(\w+)"\)', rule)
    }
    assert ("weld", "seed") in shown
    assert shown <= arguments


def test_planning_imports_no_torch(tmp_path):
    code = (
        "import sys, pathlib; from conceptlayers.studies.pipeline import Pipeline; "
        "import conceptlayers.studies.engine.rules, conceptlayers.studies.reporting.publish; "
        "Pipeline(*map(pathlib.Path, sys.argv[1:]), {'overrides': 'experiment=demo'}); "
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, ROOT / "conf", tmp_path], check=True)


@pytest.mark.parametrize("name", [study.name for study in STUDIES])
def test_a_studys_rules_are_in_its_rule_file(name):
    own = {stage for stage, file in stage_files().items() if file.parents[1].name == name}
    text = (ROOT / f"workflow/rules/{name}.smk").read_text()
    assert set(re.findall(r'stored\("(\w+)"\)', text)) == own
