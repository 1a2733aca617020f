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
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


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
        cpus=THREADS,
    run:
        pipeline.execute(wildcards.key, log[0], threads)


rule insertion:
    """Build the Concept Layer and insert it at its cut."""
    input:
        needed,
    output:
        stored("insertion"),
    log:
        logged("insertion"),
    priority: 2
    resources:
        cpus=1,
    run:
        pipeline.execute(wildcards.key, log[0], threads)
