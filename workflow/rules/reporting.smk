rule results:
    """Merge the studies' tables, figures and metrics."""
    input:
        studies=made_by(*STUDY_STAGES),
    output:
        stored("results"),
    log:
        logged("results"),
    priority: 6
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule sweep:
    """Merge a sweep's points into one table, and plot each metric against the swept keys."""
    input:
        points=made_by("results"),
    output:
        stored("sweep"),
    log:
        logged("sweep"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule html:
    """Write report.html."""
    input:
        results=made_by("results", "sweep"),
    output:
        stored("report"),
    log:
        logged("report"),
    priority: 6
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule track:
    """Log finished jobs to W&B."""
    input:
        models=made_by("weld", "insertion"),
        heads=made_by("heads"),
        studies=made_by(*STUDY_STAGES),
        sweep=made_by("sweep"),
    output:
        stored("track"),
    log:
        logged("track"),
    priority: 5
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule publish:
    """Copy the results to results/<run>/."""
    input:
        results=results_source,
        page=pipeline.folders(pipeline.report),
    output:
        report(f"{pipeline.folder}/report.html", "../report/report.rst", category="Overview"),
        report(f"{pipeline.folder}/metrics.csv", "../report/metrics.rst", category="Overview"),
        report(
            directory(f"{pipeline.folder}/tables"),
            "../report/table.rst",
            category="Tables",
            patterns=["{name}.csv"],
        ),
        f"{pipeline.folder}/config.yaml",
    log:
        pipeline.store / "logs" / "publish.log",
    params:
        key=pipeline.report.key,
    priority: 6
    localrule: True
    run:
        publish(Path(input.results[0]), Path(input.page[0]), pipeline.folder)


rule table:
    """Make one table, and only what it needs. Ask for it by its path."""
    input:
        source=table_source,
    output:
        f"{RESULTS}/{{run,[^/]+}}/tables/{{table,[^/]+}}",
    log:
        f"{pipeline.store}/logs/table/{{run}}/{{table}}.log",
    localrule: True
    run:
        copy_table(output[0], input.source)


rule publish_model:
    """Copy a model and its heads to results/<run>/models/<name>/."""
    input:
        parts=lambda wildcards: pipeline.folders(*model_jobs(wildcards)),
    output:
        directory(f"{pipeline.folder}/models/{{model,[^/]+}}"),
    log:
        f"{pipeline.store}/logs/publish_model/{{model}}.log",
    params:
        hashes=lambda wildcards: [job.key for job in model_jobs(wildcards)],
    localrule: True
    run:
        publish_model(pipeline.models[wildcards.model], pipeline.store, Path(output[0]))


rule publish_runs:
    """Copy W&B's offline runs to results/<run>/wandb/. The results don't wait for this."""
    input:
        runs=pipeline.folders(*pipeline.tracking),
    output:
        touch(f"{pipeline.folder}/wandb/.copied"),
    log:
        pipeline.store / "logs" / "publish_runs.log",
    params:
        hashes=[job.key for job in pipeline.tracking],
    localrule: True
    run:
        publish_runs([Path(folder) for folder in input.runs], pipeline.folder)


rule reference:
    """Put this run's studies, or its sweep, into results/reference/. Ask for it by name."""
    input:
        results=pipeline.folders(pipeline.results),
    log:
        pipeline.store / "logs" / "reference.log",
    localrule: True
    run:
        replace_reference()


rule dashboard:
    """Save the dashboard to your W&B project. Ask for it by name."""
    log:
        pipeline.store / "logs" / "dashboard.log",
    localrule: True
    run:
        show_dashboard()
