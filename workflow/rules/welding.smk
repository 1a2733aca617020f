rule weld:
    """Distil the original into the blocks after a model's deepest layer."""
    input:
        needed,
    output:
        stored("weld"),
    log:
        logged("weld"),
    priority: 1
    threads: THREADS
    resources:
        **LONG,
    run:
        pipeline.execute(wildcards.key, threads)
