rule class_names:
    """Score texts with their classes' names as concepts."""
    input:
        needed,
    output:
        stored("class_names"),
    log:
        logged("class_names"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule top_concepts:
    """Compare texts' top concepts, selected against random ones."""
    input:
        needed,
    output:
        stored("top_concepts"),
    log:
        logged("top_concepts"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule attribute:
    """Remove the concepts that contribute most to a prediction, and random ones."""
    input:
        needed,
    output:
        stored("attribute"),
    log:
        logged("attribute"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule aspects:
    """Read the sentences that people labelled by aspect."""
    input:
        needed,
    output:
        stored("aspects"),
    log:
        logged("aspects"),
    priority: 4
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule mentions:
    """Find the sentences that mention an aspect, by its concept's score."""
    input:
        needed,
    output:
        stored("mentions"),
    log:
        logged("mentions"),
    priority: 1
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule erase:
    """Remove an aspect in several ways, and count the predictions that change."""
    input:
        needed,
    output:
        stored("erase"),
    log:
        logged("erase"),
    priority: 1
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule intervene:
    """Attenuate a concept, and find the reviews that flip."""
    input:
        needed,
    output:
        stored("intervene"),
    log:
        logged("intervene"),
    priority: 1
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule meaning_tables:
    """Render the meaning study's tables and figure."""
    input:
        needed,
    output:
        stored("meaning_tables"),
    log:
        logged("meaning_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
