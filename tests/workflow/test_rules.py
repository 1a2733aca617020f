"""The rules against the plan, and the registry's seams. Snakemake only plans here."""

import re
import shutil
import subprocess
import sys

import pytest
from runs import TINY, snakemake
from samples import ROOT

from conceptlayers.studies.engine.stages import stage_files
from conceptlayers.studies.registry import STUDIES

pytestmark = pytest.mark.usefixtures("no_data_folder")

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
        ("    priority: 1", "    params: seed=3", "has params, which its stage never gets"),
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
