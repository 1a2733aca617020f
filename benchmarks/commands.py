"""Every command on a small and a large file. Run with OMP_NUM_THREADS=1.

The texts are biographies, on which nothing about speed was tuned. Times include starting up.
"""

import shlex
from collections.abc import Iterator

import pandas as pd

from benchmarks.processes import COMMAND, cost_of
from benchmarks.setting import Setting
from benchmarks.timing import Row

SIZES = (200, 2000)  # rows
_ANSWERED = 10  # One row in so many is taught.
# Each may use what those before it saved.
_WITH_TEXTS = (
    "themes texts.csv --by profession --out themes.html",
    "attach texts.csv --out discovered",
    "attach texts.csv --concepts 2 --include nursing --include education --out model",
    "add model surgery --file texts.csv",
    "tag model texts.csv --jobs 1 --out exact.csv",
    "tag model texts.csv --jobs 1 --fast --out fast.csv",
    "doubtful model nursing texts.csv --out asked.csv",
    "teach model nursing answers.csv",
    "check model nursing texts.csv --out sheet.csv",
    "explain model --file texts.csv",
    "encode model texts.csv --out embeddings.npy",
    "encode model texts.csv --attenuate education=0 --out edited.npy",
    "audit model texts.csv --out audit.html",
    "fit texts.csv --out bottleneck",
)
_WITHOUT_TEXTS = (
    "add model languages",
    "rename model languages tongues",
    "merge model nursing surgery --into medicine",
    "drop model tongues",
    "export model --out model.onnx",
    "complete 'She works as a [MASK].'",
    "attach --model HuggingFaceTB/SmolLM2-135M-Instruct --concepts 1 --include music --out decoder",
    "generate decoder 'She is known for' --steer music=1",
)


def biographies(setting: Setting) -> pd.DataFrame:
    return pd.read_parquet(setting.data / "bios/train.parquet").sample(frac=1, random_state=0)


def commands(setting: Setting) -> Iterator[Row]:
    table = biographies(setting)
    table["answer"] = table["profession"] == "nurse"
    folders = [setting.new_path("work") for _ in SIZES]
    for folder, size in zip(folders, SIZES, strict=True):
        folder.mkdir()
        table[:size].to_csv(folder / "texts.csv", index=False)
        table[: size // _ANSWERED].to_csv(folder / "answers.csv", index=False)
    for line in (*_WITH_TEXTS, *_WITHOUT_TEXTS):
        places = folders if line in _WITH_TEXTS else folders[-1:]
        costs = [cost_of(COMMAND, *shlex.split(line), folder=folder) for folder in places]
        seconds = " and ".join(f"{cost.seconds:.1f}" for cost in costs)
        yield Row(f"`{line}`, CPU seconds", seconds, f"{costs[-1].megabytes:,} MB")
