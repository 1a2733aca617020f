rule encode:
    """Embed a task's texts with one model."""
    input:
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        model=made_by("weld", "insertion", "after_epoch"),
    output:
        stored("encode"),
    log:
        logged("encode"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule heads:
    """Train a classification head for each seed."""
    input:
        labels=made_by("data"),
        study_labels=made_by(*STUDY_STAGES),
        embeddings=made_by("encode"),
    output:
        stored("heads"),
    log:
        logged("heads"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
