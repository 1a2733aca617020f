rule ontology:
    """Read an edge list, or crawl Wikipedia."""
    input:
        needed,
    output:
        stored("ontology"),
    log:
        logged("ontology"),
    priority: 4
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule directions:
    """Embed the ontology's candidates."""
    input:
        needed,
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
        needed,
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
        needed,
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
