rule questions:
    """Join the masked sentences to people's answers."""
    output:
        stored("questions"),
    log:
        logged("questions"),
    priority: 2
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


# Unless the paraphrases are generated, their job only reads a file.
PARAPHRASING = any(
    job.stage == "paraphrase" and "paraphraser" in job.arguments["origin"]
    for job in pipeline.jobs.values()
)


rule paraphrase:
    """Read or generate paraphrases."""
    input:
        questions=made_by("questions"),
    output:
        stored("paraphrase"),
    log:
        logged("paraphrase"),
    priority: 2
    threads: THREADS if PARAPHRASING else 1
    resources:
        **(HEAVY if PARAPHRASING else LIGHT),
    run:
        pipeline.execute(wildcards.key, threads)


rule baselines:
    """Rank single words by the masked LM alone, with and without frames."""
    input:
        questions=made_by("questions"),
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
        questions=made_by("questions"),
        paraphrases=made_by("paraphrase"),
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
        questions=made_by("questions"),
        completions=made_by("complete", "baselines"),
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
        questions=made_by("questions"),
        completions=made_by("complete", "baselines"),
    output:
        stored("judge"),
    log:
        logged("judge"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule claire:
    """Rank CLAIRE's rated fillers by one recipe, and by the masked LM."""
    output:
        stored("claire"),
    log:
        logged("claire"),
    priority: 2
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule cloze:
    """Guess the cloze norms' answers by single words and by concepts."""
    output:
        stored("cloze"),
    log:
        logged("cloze"),
    priority: 2
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule judge_norms:
    """Score CLAIRE and the cloze norms, and the model's ratings against people's."""
    input:
        claire=made_by("claire"),
        cloze=made_by("cloze"),
    output:
        stored("judge_norms"),
    log:
        logged("judge_norms"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule fill_mask_tables:
    """Render the concept-BERT tables and figures."""
    input:
        questions=made_by("questions"),
        scores=made_by("judge", "judge_norms"),
        examples=made_by("complete"),
    output:
        stored("fill_mask_tables"),
    log:
        logged("fill_mask_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
