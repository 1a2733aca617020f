"""How agreement grows during a weld that was scored after several of its epochs."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from conceptlayers.studies.layers.config import LayersConfig
from conceptlayers.studies.layers.plan import AFTER_EPOCH
from conceptlayers.studies.layers.tables import PUBLISHED
from conceptlayers.studies.shared.plotting import panels, save_figure
from conceptlayers.studies.shared.render import Cell, Number, ResultTable
from conceptlayers.studies.shared.summary import matching, number

NAME = "weld_progress"
# Each of our metrics, with the name of its published figure and a heading.
_AGREEMENTS = {
    "agreement_mean": ("agreement", "With its own heads (Table 2)"),
    "compat_agreement_mean": ("compat_agreement", "With the original's heads (Table 3)"),
}
_MODEL = {"scope": "specific", "layers": 1}
_SHOWN = (
    "Agreement with the original's predictions on test rows, with 95% intervals. All epochs are "
    "of one task-specific, single-layer weld, so the learning rate had not yet decayed at the "
    "early ones. Any published figures are Bidusa and Markovitch's (2025), after 15 epochs on all "
    "of WikiText-103 and the full training sets."
)


@dataclass(frozen=True)
class WeldProgress:
    config: LayersConfig
    metrics: pd.DataFrame
    epoch_tokens: dict[str, dict[str, int]]  # the length of an epoch, by task and then by recipe
    scale: str

    def table(self) -> ResultTable:
        """Tabulate each scored epoch, with the published figures after a task's last."""
        rows: list[list[Cell]] = []
        for task, recipes in self.epoch_tokens.items():
            title = self.config.data.tasks[task].title
            for recipe, tokens in recipes.items():
                for epoch, own in self._by_epoch(task, recipe).items():
                    length = [Number(epoch, 0), Number(epoch * tokens / 1e6, 1)]
                    cells = [number(own, metric=metric) for metric in ("cosine", *_AGREEMENTS)]
                    rows.append([title, recipe, *length, *cells])
            theirs = [number(_published(task), metric=name) for name, _ in _AGREEMENTS.values()]
            if any(theirs):
                rows.append([title, "published", Number(15, 0), None, None, *theirs])
        header = ["Data set", "Recipe", "Epochs", "Million tokens", "Cosine to the original"]
        header += [heading for _, heading in _AGREEMENTS.values()]
        caption = f"{_SHOWN} {self.scale}"
        return ResultTable(NAME, "Agreement during the weld (%)", caption, header, rows)

    def draw(self, folder: Path) -> None:
        """Save a panel for each task, in which dashed lines are the published figures."""
        axes = panels(len(self.epoch_tokens))
        for axis, (task, recipes) in zip(axes, self.epoch_tokens.items(), strict=True):
            for place, (metric, (published, heading)) in enumerate(_AGREEMENTS.items()):
                colour = f"C{place}"
                for marker, (recipe, tokens) in zip("osD^", recipes.items(), strict=False):
                    epochs = self._by_epoch(task, recipe)
                    rows = matching(pd.concat(epochs.values()), metric=metric)
                    x = [epoch * tokens / 1e6 for epoch in epochs]
                    label = f"{heading}, {recipe} recipe"
                    axis.plot(x, 100 * rows["value"], marker=marker, label=label, color=colour)
                    axis.vlines(
                        x, 100 * rows["ci_low"], 100 * rows["ci_high"], color=colour, alpha=0.4
                    )
                for value in matching(_published(task), metric=published)["value"]:
                    label = f"{heading}, published"
                    axis.axhline(100 * value, color=colour, linestyle="--", label=label)
            axis.set(xlabel="Million tokens welded on", ylabel="Agreement (%)")
            axis.set_title(self.config.data.tasks[task].title, parse_math=False)
        for axis in axes[1:]:
            axis.sharey(axes[0])
        axes[0].autoscale()
        axes[0].legend(fontsize=8)
        caption = f"{_SHOWN} {self.scale}"
        save_figure(axes, folder / f"{NAME}.png", "Agreement during the weld", caption)

    def _by_epoch(self, task: str, recipe: str) -> dict[int, pd.DataFrame]:
        """Find the rows of each scored epoch, and last those of the finished weld."""
        rows = matching(self.metrics, dataset=task, recipe=recipe, **_MODEL)
        weld = self.config.weld[recipe]
        scored = weld.early_epochs
        epochs = {epoch: matching(rows, variant=AFTER_EPOCH, k=epoch) for epoch in scored}
        assert weld.schedule.epochs  # Only a weld that counts epochs has early ones.
        return epochs | {weld.schedule.epochs: matching(rows, variant="main")}


def _published(task: str) -> pd.DataFrame:
    return matching(pd.read_csv(PUBLISHED / "concept_layers.csv"), dataset=task, **_MODEL)
