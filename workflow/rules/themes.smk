rule discover_themes:
    """Discover a corpus's themes, and score them and their baselines against people's aspects."""
    input:
        original=made_by("model"),
    output:
        stored("discover_themes"),
    log:
        logged("discover_themes"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule judge_sentiment:
    """Score the sentiment towards each aspect against people's."""
    input:
        original=made_by("model"),
    output:
        stored("judge_sentiment"),
    log:
        logged("judge_sentiment"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule theme_tables:
    """Render the themes study's tables."""
    input:
        scores=made_by("discover_themes", "judge_sentiment"),
    output:
        stored("theme_tables"),
    log:
        logged("theme_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
