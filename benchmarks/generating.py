"""What steering costs a decoder: attaching four concepts, and then each token."""

import resource
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

from benchmarks.setting import Setting
from benchmarks.timing import CPU_TIME, Row, alternate, medians, ratio, seconds
from conceptlayers import ConceptModel, attach
from conceptlayers.io.progress import silenced

DECODER = "HuggingFaceTB/SmolLM2-135M"
_CONCEPTS = ["World", "Sports", "Business", "Science and technology"]
_ADDED = ["chess", "gardening", "opera"]
_TEXTS = 300
_PROMPT = "Earlier this week,"
_TOKENS = 16
_GREEDY = {"do_sample": False, "min_new_tokens": _TOKENS, "max_new_tokens": _TOKENS}


def generating(setting: Setting) -> Iterator[Row]:
    folder = setting.new_path("decoder")
    # In a new process, the peak memory is that of attaching alone.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        took, peak = pool.submit(attaching, setting.texts[:_TEXTS], folder).result()
    yield Row(
        f"attaching {len(_CONCEPTS)} concepts to {DECODER}, seconds of CPU time",
        f"{took:.0f}",
        f"{_TEXTS} texts, loading included; the process peaked at {peak:.2f} GiB",
    )
    yield from steering(folder)


def attaching(texts: list[str], folder: Path) -> tuple[float, float]:
    """Attach the concepts and save the model. Return the CPU seconds and the peak in GiB."""
    start = CPU_TIME()
    with silenced():
        model = attach(DECODER, texts, _CONCEPTS, device="cpu")
    took = CPU_TIME() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    model.save_pretrained(folder)
    return took, peak


def steering(folder: Path) -> Iterator[Row]:
    """Time our steered `generate` beside transformers' own on the original, both in float32."""
    ours = ConceptModel.from_pretrained(folder, device="cpu", precision="float32")
    original = AutoModelForCausalLM.from_pretrained(DECODER, dtype=torch.float32)
    tokenizer = ours.tokenizer

    def plain(prompts: list[str]) -> None:
        inputs = tokenizer(prompts, return_tensors="pt")
        ids = original.generate(**inputs, pad_token_id=tokenizer.eos_token_id, **_GREEDY)
        tokenizer.batch_decode(ids)

    added = [seconds(partial(ours.add, name), CPU_TIME) for name in _ADDED]
    yield Row("adding a concept, seconds of CPU time", ratio(added, [1] * len(added)), "")
    for batch in (1, 8):
        prompts = batch * [_PROMPT]
        jobs: dict[str, Callable[[], object]] = {
            "steered": partial(ours.generate, prompts, steer={"Sports": 1}, **_GREEDY),
            "original": partial(plain, prompts),
        }
        alternate(jobs, rounds=1)  # The first call pays for warming up.
        times = alternate(jobs, rounds=11, clock=CPU_TIME)
        yield Row(
            f"steered tokens a CPU second over the original's, in a batch of {batch}",
            ratio(times["original"], times["steered"]),
            f"{_TOKENS} new tokens: {medians(times['steered'], times['original'])}",
        )
