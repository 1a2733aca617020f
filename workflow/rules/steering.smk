rule chat_model:
    """Fetch a chat model."""
    output:
        stored("chat_model"),
    log:
        logged("chat_model"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)


rule attach_classes:
    """Attach a data set's class names to a decoder."""
    input:
        original=made_by("model", "chat_model"),
        texts=made_by("data"),
    output:
        stored("attach_classes"),
    log:
        logged("attach_classes"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule steer_towards:
    """Continue neutral openings towards each class."""
    input:
        model=made_by("attach_classes"),
        labels=made_by("data"),
    output:
        stored("steer_towards"),
    log:
        logged("steer_towards"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule steer_away:
    """Continue test texts away from their own class."""
    input:
        model=made_by("attach_classes"),
        labels=made_by("data"),
    output:
        stored("steer_away"),
    log:
        logged("steer_away"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule steer_chat:
    """Have a chat model reply, steered or asked in words."""
    input:
        model=made_by("attach_classes"),
        trials=made_by("judge_replies"),
    output:
        stored("steer_chat"),
    log:
        logged("steer_chat"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule judge_samples:
    """Judge each sample's topic and fluency."""
    input:
        samples=made_by("steer_towards", "steer_away"),
        labels=made_by("data"),
        judges=made_by("model"),
    output:
        stored("judge_samples"),
    log:
        logged("judge_samples"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule judge_replies:
    """Judge whether each reply answers, takes the topic up, and is fluent."""
    input:
        replies=made_by("steer_chat"),
        judges=made_by("model"),
    output:
        stored("judge_replies"),
    log:
        logged("judge_replies"),
    threads: THREADS
    resources:
        **HEAVY,
    run:
        pipeline.execute(wildcards.key, threads)


rule weld_decoder:
    """Weld bottlenecks into a decoder, and measure its losses."""
    input:
        original=made_by("model"),
        texts=made_by("data"),
    output:
        stored("weld_decoder"),
    log:
        logged("weld_decoder"),
    threads: THREADS
    resources:
        **LONG,
    run:
        pipeline.execute(wildcards.key, threads)


rule steering_tables:
    """Measure the samples, and render the steering study's tables."""
    input:
        samples=made_by("judge_samples", "judge_replies"),
        losses=made_by("weld_decoder"),
    output:
        stored("steering_tables"),
    log:
        logged("steering_tables"),
    resources:
        **LIGHT,
    run:
        pipeline.execute(wildcards.key, threads)
