"""What must hold of any `report.html` in a browser."""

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
    assert page.evaluate(_SMALLEST_SCALE) > 0.7, "the text in a picture stays legible"
