rule ontology:
    """Read an edge list, or crawl Wikipedia."""
    output:
        stored("ontology"),
    log:
        logged("ontology"),
    priority: 4
    resources:
        **LIGHT | dict(runtime=ontology_runtime),
    run:
        pipeline.execute(wildcards.key, threads)


rule directions:
    """Embed the ontology's candidates."""
    input:
        original=made_by("model"),
        ontology=made_by("ontology"),
    output:
        stored("directions"),
    log:
        logged("directions"),
    priority: 3
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule search:
    """Choose the concepts of one layer."""
    input:
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        earlier_layer=made_by("weld"),
        ontology=made_by("ontology"),
        directions=made_by("directions"),
    output:
        stored("search"),
    log:
        logged("search"),
    priority: 2
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule insertion:
    """Build the Concept Layer and insert it at its cut."""
    input:
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        earlier_layer=made_by("weld"),
        concepts=made_by("search"),
    output:
        stored("insertion"),
    log:
        logged("insertion"),
    priority: 2
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)
