rule discover:
    """Attach concepts to a model, and make the controls, from one reading of the training texts."""
    input:
        original=made_by("model"),
        texts=made_by("data"),
    output:
        stored("discover"),
    log:
        logged("discover"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule discovery_scores:
    """Score all of a model's sets of concepts, from one reading of the held-out texts."""
    input:
        fitted=made_by("discover"),
        texts=made_by("data"),
    output:
        stored("discovery_scores"),
    log:
        logged("discovery_scores"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule discovery_tables:
    """Render the discovery study's tables."""
    input:
        scores=made_by("discovery_scores"),
    output:
        stored("discovery_tables"),
    log:
        logged("discovery_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
