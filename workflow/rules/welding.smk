rule weld:
    """Distil the original into the blocks after a model's deepest layer."""
    input:
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        unwelded=made_by("insertion"),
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
