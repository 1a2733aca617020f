rule after_epoch:
    """Take the model that a weld had after one of its scored epochs."""
    input:
        weld=made_by("weld"),
    output:
        stored("after_epoch"),
    log:
        logged("after_epoch"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule evaluate:
    """Score one model beside the original."""
    input:
        labels=made_by("data"),
        embeddings=made_by("encode"),
        heads=made_by("heads"),
    output:
        stored("evaluate"),
    log:
        logged("evaluate"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule layer_tables:
    """Render the Concept Layers tables."""
    input:
        data=made_by("data"),
        scores=made_by("evaluate"),
        concept_sets=made_by("search"),
        scored_welds=made_by("weld"),
    output:
        stored("layer_tables"),
    log:
        logged("layer_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
