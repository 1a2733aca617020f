"""Regenerate the tables: snakemake --cores 8 [--config overrides="key=value ..."]"""

from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/concepts.smk"
include: "workflow/rules/welding.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/reporting.smk"


for study in STUDIES:

    include: f"workflow/rules/{study.name}.smk"


check_declared_inputs()


rule all:
    input:
        rules.publish.output,
        expand(f"{pipeline.folder}/models/{{model}}", model=pipeline.models),
        rules.publish_runs.output if pipeline.tracking else [],
    default_target: True
