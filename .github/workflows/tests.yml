name: Tests

on:
  push:
    branches: [main]
  pull_request:
    paths-ignore: ["leaderboard/results/**"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # The first run also makes the reference scores, the slow way.
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cache/huggingface
            ~/test-data
          key: tests-${{ hashFiles('tasks/sources/published/manifest.tsv', 'scripts/reference_scores.py') }}
      - run: REJOINDER_DATA_DIR=~/test-data/published REJOINDER_REFERENCE_DIR=~/test-data/reference .ci/run

  lowest-versions:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: .ci/lowest
