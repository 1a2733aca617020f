"""Saying at a run's start how long its long welds may take."""

from collections.abc import Iterable

from conceptlayers.studies.engine.store import Job
from conceptlayers.studies.shared.config import Config

# For each weld on the published schedule, with its share of the run's other jobs: minutes on one
# core with native bf16, at the default sizes of the data. docs/performance.md has the measurement.
_MINUTES = 16
_SLOWER_WITHOUT_BFLOAT16 = 3


def weld_forecast(jobs: Iterable[Job], config: Config, cores: int) -> str | None:
    """Estimate the time of some jobs from their welds of many epochs, if they have any."""
    schedules = [job.arguments["schedule"] for job in jobs if job.stage == "weld"]
    epochs = [each.epochs for each in schedules if not each.tokens]
    if not epochs:
        return None
    minutes = _MINUTES * sum(epochs) / 15 / min(cores, len(epochs))
    precision = "with bf16"
    if config.compute.precision != "bfloat16":
        minutes *= _SLOWER_WITHOUT_BFLOAT16
        precision = "without bf16"
    time = f"{minutes / 60:.1f} hours" if minutes >= 90 else f"{max(minutes, 1):.0f} minutes"
    return (
        f"This run has {len(epochs)} full-length welds to do. At the default data sizes that may "
        f"take about {time} on {cores} CPU cores {precision}, and less on a GPU. You can stop it, "
        "and go on later.\n"
        'For a quicker run, add --config overrides="weld=short", or overrides="experiment=demo" '
        "for one of a few minutes."
    )
