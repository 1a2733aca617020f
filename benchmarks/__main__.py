"""Measure speed beside the peers, and print a Markdown table: python -m benchmarks DATA"""

import argparse
import tempfile
from pathlib import Path

import torch
from transformers.utils.logging import disable_progress_bar

from benchmarks import (
    attaching,
    auditing,
    calls,
    commands,
    fast,
    fill_mask,
    generating,
    inference,
    million,
    race,
    selection,
    tagging,
    welds,
)
from benchmarks.setting import WELD_DTYPE, Setting
from conceptlayers.io.progress import silenced

# Selection comes first, as it reports the process's peak memory.
BENCHMARKS = {
    "selection": selection.selecting,
    "weld": welds.against_a_plain_loop,
    "step": welds.against_the_machine,
    "race": race.race,
    "encode": inference.encoding,
    "attach": attaching.attaching,
    "audit": auditing.auditing,
    "tag": tagging.tagging,
    "fast": fast.fast,
    "judge": tagging.judging,
    "million": million.million,
    "themes": tagging.themes,
    "fill_mask": fill_mask.filling,
    "generate": generating.generating,
    "commands": commands.commands,
    "calls": calls.calls,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with ag_news/train.parquet")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    options = parser.parse_args()
    disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch, silenced():
        try:
            setting = Setting.of(options.data, Path(scratch))
        except (OSError, ValueError) as error:
            parser.error(str(error))
        cpu, threads = torch.cpu.get_capabilities().get("cpu_name"), torch.get_num_threads()
        print(f"{cpu}, {threads} threads. Our welds run in {WELD_DTYPE}, and the peers in float32.")
        print("\n| work | median (range) | detail |\n|---|--:|---|", flush=True)
        for name, benchmark in BENCHMARKS.items():
            for row in benchmark(setting) if name in options.only else ():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
