rule model:
    """Fetch the original model."""
    input:
        needed,
    output:
        stored("model"),
    log:
        logged("model"),
    priority: 4
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule data:
    """Sample a data set, and split it into train, validation and test rows."""
    input:
        needed,
    output:
        stored("data"),
    log:
        logged("data"),
    priority: 4
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule tokens:
    """Tokenise a data set."""
    input:
        needed,
    output:
        stored("tokens"),
    log:
        logged("tokens"),
    priority: 3
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule states:
    """Cache the original's hidden states, which every model of a data set shares."""
    input:
        needed,
    output:
        stored("states"),
    log:
        logged("states"),
    priority: 3
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)
