site_name: conceptlayers
theme: readthedocs
# The pages link to the reference run's tables, so the site is made from the repository's root.
docs_dir: .
site_dir: build/site
exclude_docs: |
  /*
  !/*.md
  !/docs/
  !/examples/
  !/results/
  /results/*
  !/results/reference/
not_in_nav: /results/
use_directory_urls: false
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

plugins:
  - search
  - same-dir
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            inherited_members: true
            show_if_no_docstring: true
            show_source: false
            filters: ["!^_"]

nav:
  - README.md
  - Guide:
      - docs/start.md
      - docs/themes.md
      - docs/attaching.md
      - docs/judges.md
      - docs/checking.md
      - docs/tagging.md
      - docs/editing.md
      - docs/generating.md
      - docs/page.md
      - docs/your-model.md
      - docs/fill-mask.md
      - docs/shipping.md
  - Reproduction:
      - docs/results.md
      - docs/reproducing.md
      - docs/sweeps.md
      - docs/clusters.md
      - docs/method.md
      - docs/meaning.md
      - docs/studies.md
  - Reference:
      - docs/reference.md
      - docs/files.md
      - docs/models.md
      - docs/format.md
      - docs/performance.md
      - CHANGELOG.md
  - Contributing:
      - CONTRIBUTING.md
      - docs/architecture.md
      - docs/adding-a-study.md
