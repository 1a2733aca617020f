rule tables:
    """Gather the metrics and render the tables."""
    input:
        needed,
    output:
        stored("tables"),
    log:
        logged("tables"),
    resources:
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


rule publish:
    """Copy the results to results/<run>/."""
    input:
        pipeline.tables.folder(pipeline.store),
    output:
        directory(pipeline.folder / "tables"),
        pipeline.folder / "metrics.csv",
        pipeline.folder / "validation.csv",
        pipeline.folder / "config.yaml",
    log:
        pipeline.store / "logs" / "publish.log",
    params:
        key=pipeline.tables.key,
    run:
        publish(Path(input[0]), pipeline.folder)


rule reference:
    """Replace results/reference/ with this run's figures. It runs only when asked for by name."""
    input:
        pipeline.tables.folder(pipeline.store),
    log:
        pipeline.store / "logs" / "reference.log",
    run:
        publish_reference(Path(input[0]), RESULTS / "reference")
