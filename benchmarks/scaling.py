"""Time and peak memory at one and at ten times the input, each in a process of its own.

python -m benchmarks.scaling DATA MODEL    # MODEL is a folder that `conceptlayers fit` wrote
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from conceptlayers import ConceptModel
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.backbones.tokens import Tokens
from conceptlayers.bottleneck.weld.schedule import Schedule
from conceptlayers.bottleneck.weld.training import weld
from conceptlayers.cli import main as command

Job = Callable[[Path, Path, Path, int], None]


def encode(data: Path, model: Path, scratch: Path, times: int) -> None:
    """The command, on 1,100 restaurant sentences."""
    texts = pd.read_parquet(data / "restaurant_aspects/train.parquet").text[:1100]
    (scratch / "in.txt").write_text("".join(f"{text}\n" for text in texts) * times)
    if command(["encode", str(model), str(scratch / "in.txt"), "--out", str(scratch / "out.npy")]):
        raise RuntimeError("The command failed, so its time says nothing.")


def streamed_weld(data: Path, model: Path, scratch: Path, times: int) -> None:
    """A weld of 30,000 tokens with no cache, drawn from all of AG News's training rows."""
    network = ConceptModel.from_pretrained(model)._network
    texts = pd.read_parquet(data / "ag_news/train.parquet").text.tolist()
    Tokens.write(network.original.token_ids(t for _ in range(times) for t in texts), scratch)
    weld(network, [Corpus(network.original, Tokens.load(scratch))], Schedule(30_000))


def measure(job: Job, data: Path, model: Path, times: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        started = time.process_time()
        job(data, model, Path(scratch), times)
        return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data folder, as the workflow reads")
    parser.add_argument("model", type=Path)
    options = parser.parse_args()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for job in (encode, streamed_weld):
            for times in (1, 10):
                seconds, peak = pool.submit(
                    measure, job, options.data, options.model, times
                ).result()
                print(f"{job.__name__} x{times}: {seconds:.1f} s of CPU, {peak / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
