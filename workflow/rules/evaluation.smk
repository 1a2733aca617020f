rule encode:
    """Embed a task's texts with one model."""
    input:
        needed,
    output:
        stored("encode"),
    log:
        logged("encode"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule heads:
    """Train a classification head for each seed."""
    input:
        needed,
    output:
        stored("heads"),
    log:
        logged("heads"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule evaluate:
    """Score one model beside the original."""
    input:
        needed,
    output:
        stored("evaluate"),
    log:
        logged("evaluate"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
