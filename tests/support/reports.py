"""What must hold of any `report.html` in a browser, and of any run's verdicts."""

import re

import pandas as pd

_BROKEN_LINKS = """[...document.links].filter(a => !document.getElementById(a.hash.slice(1)))
    .map(a => a.href)"""
_CLIPPED_TABLES = """[...document.querySelectorAll('.scroll')]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.parentNode.id)"""
# Swipe each table to its end, and see if its last label is still at the left.
_LOST_LABELS = """[...document.querySelectorAll('.scroll')].filter(box => {
    box.scrollLeft = box.scrollWidth
    const label = [...box.querySelectorAll('.label')].pop().getBoundingClientRect()
    return label.left < 0 || label.right > innerWidth * 0.6 && box.scrollLeft > 0
}).map(box => box.parentNode.id)"""
# Scroll each table to its last row, and see if its headings are still in the window.
_LOST_HEADINGS = """[...document.querySelectorAll('.scroll')].filter(box => {
    const head = box.querySelector('thead')
    box.querySelector('tbody:last-child tr:last-child').scrollIntoView({block: 'end'})
    return head.offsetHeight && head.getBoundingClientRect().top < 0
}).map(box => box.parentNode.id)"""
_TWIN_LABELS = """[...document.querySelectorAll('.scroll')].filter(box => {
    const labels = [...box.querySelectorAll('tbody .label')].map(each => each.innerText)
    const quotes = box.querySelector('td.long')
    return !quotes && labels.length > 10 && new Set(labels).size < labels.length
}).map(box => box.parentNode.id)"""
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?")
_SMALLEST_SCALE = "Math.min(1, ...[...document.images].map(i => i.width / i.getAttribute('width')))"


def open_report(page, file):
    """Open a report with everything unfolded, and check it on a laptop and on a phone."""
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert all(url.startswith(("file:", "data:")) for url in requests)
    assert page.evaluate(_BROKEN_LINKS) == []
    anchors = page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
    assert len(set(anchors)) == len(anchors)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")

    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate(_CLIPPED_TABLES) == []
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(_LOST_LABELS) == []
    assert page.evaluate(_LOST_HEADINGS) == []
    assert page.evaluate(_TWIN_LABELS) == []
    assert page.evaluate(_SMALLEST_SCALE) > 0.7, "the text in a picture stays legible"


def unsupported_figures(run):
    """List each number in a run's own figures for a claim that none of the claim's tables has."""
    missing = []
    for claim in pd.read_csv(run / "tables/claims.csv").fillna("").to_dict("records"):
        files = [run / f"tables/{name}.md" for name in claim["Shown in"].split(", ")]
        lines = [line for file in files if file.exists() for line in file.read_text().splitlines()]
        shown = set(_NUMBER.findall(" ".join(line for line in lines if line.startswith("|"))))
        figures = " ".join(text for column, text in claim.items() if column.startswith("Ours"))
        missing += [
            (claim["Claim"], each) for each in _NUMBER.findall(figures) if each not in shown
        ]
    return missing
