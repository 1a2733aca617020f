rule layer_tables:
    """Render the Concept Layers tables."""
    input:
        needed,
    output:
        stored("layer_tables"),
    log:
        logged("layer_tables"),
    resources:
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


rule results:
    """Merge the studies' tables, figures and metrics."""
    input:
        needed,
    output:
        stored("results"),
    log:
        logged("results"),
    resources:
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


rule publish:
    """Copy the results to results/<run>/."""
    input:
        pipeline.last.folder(pipeline.store),
    output:
        directory(pipeline.folder / "tables"),
        pipeline.folder / "metrics.csv",
        pipeline.folder / "config.yaml",
    log:
        pipeline.store / "logs" / "publish.log",
    params:
        key=pipeline.last.key,
    run:
        publish(Path(input[0]), pipeline.folder)


rule reference:
    """Replace results/reference/ with this run's figures. It runs only when asked for by name."""
    input:
        pipeline.last.folder(pipeline.store),
    log:
        pipeline.store / "logs" / "reference.log",
    run:
        publish_reference(Path(input[0]), RESULTS / "reference")
