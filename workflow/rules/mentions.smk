rule find_mentions:
    """Attach a corpus's concepts by name, and score them, their baselines and their teaching."""
    input:
        models=made_by("model"),
    output:
        stored("find_mentions"),
    log:
        logged("find_mentions"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule teach_intent:
    """Teach one concept to tell two intents apart."""
    input:
        original=made_by("model"),
    output:
        stored("teach_intent"),
    log:
        logged("teach_intent"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule mention_tables:
    """Render the mentions study's tables."""
    input:
        scores=made_by("find_mentions"),
        lesson=made_by("teach_intent"),
    output:
        stored("mention_tables"),
    log:
        logged("mention_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
