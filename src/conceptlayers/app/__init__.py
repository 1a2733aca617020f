"""The browser page of `conceptlayers app`. Start reading at `page.py`.

Only `page.py` and the package `tabs` know Gradio. The other modules work out what to show, and fill
the files of `templates`. The server keeps nothing about a visitor but caches: each
request brings its text, its sliders and its `Revisions`, so a restart loses nothing.
"""
