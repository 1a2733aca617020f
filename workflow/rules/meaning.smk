rule class_names:
    """Score texts with their classes' names as concepts."""
    input:
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        models=made_by("insertion"),
        labels=made_by("data"),
        embeddings=made_by("encode"),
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
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        model=made_by("weld"),
        random_concepts=made_by("insertion"),
        labels=made_by("data"),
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
    """Delete the words that the highest contributions point at, and others as controls."""
    input:
        original=made_by("model"),
        texts=made_by("data"),
        model=made_by("weld"),
        heads=made_by("heads"),
    output:
        stored("attribute"),
    log:
        logged("attribute"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule mentions:
    """Find the sentences that mention an aspect, by its concept's score."""
    input:
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        model=made_by("weld"),
        labels=made_by("aspects"),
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
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        model=made_by("weld"),
        labels=made_by("aspects"),
        heads=made_by("heads"),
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
    """Attenuate concepts by several factors, and find the reviews that flip."""
    input:
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        model=made_by("weld"),
        labels=made_by("data"),
        embeddings=made_by("encode"),
        heads=made_by("heads"),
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


rule intervene_sentences:
    """Attenuate the same concepts in the sentences that are labelled by aspect."""
    input:
        original=made_by("model"),
        tokens=made_by("tokens"),
        states=made_by("states"),
        model=made_by("weld"),
        labels=made_by("aspects"),
        heads=made_by("heads"),
    output:
        stored("intervene_sentences"),
    log:
        logged("intervene_sentences"),
    priority: 1
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule meaning_tables:
    """Render the meaning study's tables and figure."""
    input:
        data=made_by("data"),
        topics=made_by("class_names", "top_concepts", "attribute"),
        aspects=made_by("mentions", "erase", "intervene_sentences"),
        reviews=made_by("intervene"),
    output:
        stored("meaning_tables"),
    log:
        logged("meaning_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
