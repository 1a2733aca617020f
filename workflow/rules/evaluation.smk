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
        cpus=THREADS,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


rule heads:
    """Train a classification head for each seed."""
    input:
        needed,
    output:
        stored("heads"),
    log:
        logged("heads"),
    resources:
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


rule evaluate:
    """Score one model beside the original."""
    input:
        needed,
    output:
        stored("evaluate"),
    log:
        logged("evaluate"),
    resources:
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


rule intervene:
    """Multiply a concept, and find the reviews that flip."""
    input:
        needed,
    output:
        stored("intervene"),
    log:
        logged("intervene"),
    threads: THREADS
    resources:
        cpus=THREADS,
    run:
        pipeline.execute(wildcards.key, log[0], threads)
