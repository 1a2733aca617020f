rule find_mentions:
    """Tag a set by its concepts' names, before and after teaching."""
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


rule tag_baselines:
    """Tag it in other ways."""
    input:
        models=made_by("model"),
    output:
        stored("tag_baselines"),
    log:
        logged("tag_baselines"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule discover_themes:
    """Discover a set's themes, and compare them with people's aspects."""
    input:
        models=made_by("model"),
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
    """Compare the sentiment towards each aspect with people's."""
    input:
        models=made_by("model"),
    output:
        stored("judge_sentiment"),
    log:
        logged("judge_sentiment"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule predict_classes:
    """Predict a text's class from its top discovered concept."""
    input:
        models=made_by("model"),
    output:
        stored("predict_classes"),
    log:
        logged("predict_classes"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule reading_tables:
    """Render the tables of the study of reading."""
    input:
        tags=made_by("find_mentions", "tag_baselines"),
        themes=made_by("discover_themes", "judge_sentiment", "predict_classes"),
    output:
        stored("reading_tables"),
    log:
        logged("reading_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
