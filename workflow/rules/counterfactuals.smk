rule cebab:
    """Pair reviews with people's versions that leave an aspect out."""
    output:
        stored("cebab"),
    log:
        logged("cebab"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule logistic_head:
    """Fit a logistic sentiment head to the encoder."""
    input:
        original=made_by("model"),
        labels=made_by("data"),
    output:
        stored("logistic_head"),
    log:
        logged("logistic_head"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule attach_aspects:
    """Attach the aspects to a model, on unlabelled reviews."""
    input:
        original=made_by("model"),
        reviews=made_by("cebab"),
    output:
        stored("attach_aspects"),
    log:
        logged("attach_aspects"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule remove_aspects:
    """Remove aspects by attenuating, by deleting keywords, and by LEACE."""
    input:
        model=made_by("attach_aspects"),
        head=made_by("logistic_head"),
        reviews=made_by("cebab"),
    output:
        stored("remove_aspects"),
    log:
        logged("remove_aspects"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule weld_aspects:
    """Weld in a bottleneck, and remove aspects in it."""
    input:
        original=made_by("model"),
        head=made_by("logistic_head"),
        reviews=made_by("cebab"),
    output:
        stored("weld_aspects"),
    log:
        logged("weld_aspects"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule erase_attribute:
    """Erase an attribute from biographies, and predict their professions."""
    input:
        original=made_by("model"),
        bios=made_by("data"),
    output:
        stored("erase_attribute"),
    log:
        logged("erase_attribute"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule erase_attached:
    """Remove aspects from labelled restaurant sentences."""
    input:
        original=made_by("model"),
        reviews=made_by("data"),
        labels=made_by("aspects"),
        heads=made_by("heads"),
    output:
        stored("erase_attached"),
    log:
        logged("erase_attached"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule plant_shortcuts:
    """Plant shortcuts in a sentiment head, and audit it for them."""
    input:
        original=made_by("model"),
        reviews=made_by("cebab"),
    output:
        stored("plant_shortcuts"),
    log:
        logged("plant_shortcuts"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule counterfactual_tables:
    """Measure the edits, and render the counterfactuals study's tables."""
    input:
        reviews=made_by("cebab"),
        removals=made_by("remove_aspects", "weld_aspects"),
        complaints=made_by("erase_attached"),
        shortcuts=made_by("plant_shortcuts"),
        bios=made_by("erase_attribute"),
    output:
        stored("counterfactual_tables"),
    log:
        logged("counterfactual_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
