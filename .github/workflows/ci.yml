name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run
      - run: ./run pytest -m slow

  # The library as its users install it. The workflow and ./run don't run on Windows.
  library:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      CONCEPTLAYERS_DEVICE: cpu # The macOS runners offer a GPU that can hold no model.
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint requirements.txt . hypothesis peft pytest pytest-xdist
      - run: python -m pytest "@.ci/library-tests.txt"
