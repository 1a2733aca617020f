# The pinned ruff of the project's own environment, as in .ci/run.
repos:
  - repo: local
    hooks:
      - { id: ruff-check, name: ruff check, entry: ./run ruff check --fix, language: system, types: [python] }
      - { id: ruff-format, name: ruff format, entry: ./run ruff format, language: system, types: [python] }
