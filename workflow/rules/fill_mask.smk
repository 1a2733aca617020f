rule questions:
    """Join the masked sentences to people's answers."""
    input:
        needed,
    output:
        stored("questions"),
    log:
        logged("questions"),
    priority: 2
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule paraphrase:
    """Read or generate paraphrases."""
    input:
        needed,
    output:
        stored("paraphrase"),
    log:
        logged("paraphrase"),
    priority: 2
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule baselines:
    """Rank single words by the masked LM alone."""
    input:
        needed,
    output:
        stored("baselines"),
    log:
        logged("baselines"),
    priority: 2
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule complete:
    """Rank concepts by one recipe."""
    input:
        needed,
    output:
        stored("complete"),
    log:
        logged("complete"),
    priority: 2
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule rating_sheet:
    """Write a blinded sheet for people to rate completions on."""
    input:
        needed,
    output:
        stored("rating_sheet"),
    log:
        logged("rating_sheet"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule judge:
    """Score the completions, by answers or by ratings."""
    input:
        needed,
    output:
        stored("judge"),
    log:
        logged("judge"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule fill_mask_tables:
    """Render the concept-BERT tables and figures."""
    input:
        needed,
    output:
        stored("fill_mask_tables"),
    log:
        logged("fill_mask_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
