rule model:
    """Fetch the original model."""
    input:
        needed,
    output:
        stored("model"),
    log:
        logged("model"),
    priority: 4
    resources:
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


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
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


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
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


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
        cpus=THREADS,
    run:
        pipeline.execute(wildcards.key, log[0], threads)
