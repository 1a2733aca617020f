rule layer_tables:
    """Render the Concept Layers tables."""
    input:
        needed,
    output:
        stored("layer_tables"),
    log:
        logged("layer_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule results:
    """Merge the studies' tables, figures and metrics."""
    input:
        needed,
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
        needed,
    output:
        stored("sweep"),
    log:
        logged("sweep"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
