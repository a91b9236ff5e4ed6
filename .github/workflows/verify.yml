name: Verify submissions

# Not pull_request_target: this job loads models that strangers name, so it gets no secrets and cannot write.
on:
  pull_request:
    paths: ["leaderboard/results/**"]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - name: Check out the base branch, whose code does the checking
        uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install .
      - name: Check out the pull request, as data
        uses: actions/checkout@v7
        with:
          path: .submission
          fetch-depth: 2
          persist-credentials: false
      - name: Verify every entry
        run: rejoinder verify .submission/leaderboard/results --board leaderboard/results
      - name: Rescore the entries that changed
        shell: bash
        run: |
          git -C .submission diff --name-only --no-renames -z HEAD^ HEAD -- leaderboard/results |
            cut -z -d/ -f1-3 | sort -zu |
            while IFS= read -r -d '' entry; do
              if [ -d ".submission/$entry" ]; then
                rejoinder verify --rescore 20 ".submission/$entry" --board leaderboard/results < /dev/null
              fi
            done
