"""One HTML file with a run's claims, tables, figures and provenance. It opens offline."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt

from conceptlayers.studies.registry import STUDIES
from conceptlayers.studies.reporting import provenance
from conceptlayers.studies.reporting.claims import recipes_in, tally
from conceptlayers.studies.reporting.exhibits import Exhibit, parse_exhibit, read_exhibit
from conceptlayers.studies.shared.claims import Verdict
from conceptlayers.studies.shared.render import SHOWN_IN
from conceptlayers.studies.shared.study import ReportSection

_SWEEP = """
A sweep repeats one run with some settings changed, and each repetition is a *point*. This section
sets the points side by side. The later ones have each point's own results, folded away.
"""
_COMPARISONS = """
Each question has our figure on held-out rows, beside the best baseline that was measured on the
same data. The baseline may be ahead. Where the intervals overlap widely, take the two as equal.
"""
# A file goes to the first of these that has a pattern for it.
_SECTIONS = [
    ReportSection(
        "sweep",
        "The sweep",
        ["sweep_spread.md", "sweep.md", "sweep*"],
        _SWEEP,
        [f"sweep_*_{study.name}.png" for study in STUDIES],
    ),
    ReportSection("claims", "Do the papers' claims hold?", ["claims.*"]),
    ReportSection(
        "comparisons",
        "How do our own methods compare?",
        [f"comparisons_{study.name}.*" for study in STUDIES],
        _COMPARISONS,
    ),
    *(section for study in STUDIES for section in study.sections),
    ReportSection("other", "Other results", ["*"]),
]
# These sum up the others, and leave it to them to say where their figures come from.
_SUMMARIES = {"claims", "comparisons"}


@dataclass(frozen=True)
class Placed:
    """An exhibit at its place in the page."""

    exhibit: Exhibit
    section: str
    folded: bool
    anchor: str


@dataclass(frozen=True)
class Results:
    """The exhibits of a run, or of one point of a sweep, in the order of the page."""

    title: str  # a point's settings, or else empty
    placed: list[Placed]

    def within(self, section: ReportSection) -> list[Placed]:
        return [each for each in self.placed if each.section == section.id]

    def named(self, names: str) -> list[Placed]:
        """Find those of a list of names, such as "controls, intervals", that this run has."""
        return [self._by_name[name] for name in names.split(", ") if name in self._by_name]

    @cached_property
    def _by_name(self) -> dict[str, Placed]:
        return {each.exhibit.name: each for each in self.placed}


def run(
    out: Path,
    *,
    name: str,
    results: Path,
    logs: list[tuple[str, Path]],
    fingerprints: list[tuple[str, str]],
    fallback: str | None = None,
    kept: Sequence[str] = (),
) -> None:
    """Write `report.html`. `fallback` says why the run took the demo, if it wasn't asked to.

    `kept` names the studies whose results are those of an earlier run.
    """
    settings = (results / "config.yaml").read_text(encoding="utf-8")
    config = yaml.safe_load(settings)
    parts = [_read_results(results, "", "")]
    for place, swept in config.get("points", {}).items():
        title = ", ".join(f"{key}={value}" for key, value in swept.items())
        parts.append(_read_results(results / "points" / str(place), title, f"point-{place}-"))
    sections = [each for each in _SECTIONS if any(part.within(each) for part in parts)]
    facts = [
        provenance.environment(),
        provenance.fingerprints(fingerprints),
        provenance.times(logs),
    ]

    loader = PackageLoader("conceptlayers.studies.reporting")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.filters["markdown"] = MarkdownIt("commonmark", {"html": False}).render
    templates.filters["recipes"] = recipes_in
    templates.filters["tally"] = tally
    templates.globals["SHOWN_IN"] = SHOWN_IN
    templates.globals["VERDICTS"] = {each: each.name.lower().replace("_", "-") for each in Verdict}
    page = templates.get_template("page.html").render(
        name=name,
        is_demo=config["data"]["source"] == "demo",
        fallback=fallback,
        kept=kept,
        sections=sections,
        parts=parts,
        first_uses=_first_uses(sections, parts),
        facts=[parse_exhibit(fact.name, fact.markdown(), []) for fact in facts],
        settings=settings,
    )
    (out / "report.html").write_text(page, encoding="utf-8")


def _read_results(folder: Path, title: str, prefix: str) -> Results:
    """Read a folder's tables and figures. `prefix` keeps their anchors apart from others'."""
    files = [*sorted(folder.glob("tables/*.md")), *sorted(folder.glob("figures/*.png"))]
    placed = []
    for section in _SECTIONS:
        folded = _matching(files, section.folded)
        shown = [file for file in _matching(files, section.patterns) if file not in folded]
        for file in (*shown, *folded):
            anchor = f"{prefix}{file.parent.name}-{file.stem}"
            placed.append(Placed(read_exhibit(file), section.id, file in folded, anchor))
            files.remove(file)
    return Results(title, placed)


def _matching(files: list[Path], patterns: Sequence[str]) -> list[Path]:
    """List the files that match some pattern, in the order of the patterns."""
    return list(dict.fromkeys(file for each in patterns for file in files if file.match(each)))


def _first_uses(sections: list[ReportSection], parts: list[Results]) -> dict[str, Placed]:
    """Find the first exhibit with each source. It spells the source out, and the others link."""
    first: dict[str, Placed] = {}
    for section in sections:
        if section.id not in _SUMMARIES:
            for each in (each for part in parts for each in part.within(section)):
                first.setdefault(each.exhibit.source, each)
    return first
