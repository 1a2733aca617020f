rule model:
    """Fetch the original model."""
    output:
        stored("model"),
    log:
        logged("model"),
    priority: 4
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule data:
    """Sample a data set, and split it into train, validation and test rows."""
    output:
        stored("data"),
    log:
        logged("data"),
    priority: 4
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule aspects:
    """Read the sentences that people labelled by aspect."""
    output:
        stored("aspects"),
    log:
        logged("aspects"),
    priority: 4
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule tokens:
    """Tokenise a data set."""
    input:
        original=made_by("model"),
        rows=made_by("data", "aspects"),
        study_rows=made_by(*STUDY_STAGES),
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
        original=made_by("model"),
        tokens=made_by("tokens"),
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
