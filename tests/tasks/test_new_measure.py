"""CONTRIBUTING's example of a new measure: one row in one file, which leaves every stored entry valid."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from studies import replace_in

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
(ROW,) = (block for block in re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL) if "peak_share" in block)
TASK = """
extends: bundled_response_selection
name: peaks
score: peak_share
"""
SCRIPT = """
import sys
import rejoinder
from rejoinder.cli import main
from studies import Seeded

rejoinder.evaluate(Seeded("a"), tasks="peaks.yaml", out="run")
for sys.argv[1:] in (["methods", "run"], ["verify", sys.argv[1]]):
    try:
        main()
    except SystemExit as stop:
        assert not stop.code, stop.code
"""


@pytest.mark.slow
def test_it_scores_is_described_and_the_accepted_board_still_verifies(tmp_path, published_data):
    for name in ("rejoinder", "rejoinder.tasks", "rejoinder.leaderboard", "rejoinder.model_adapters"):
        shutil.copytree(import_module(name).__path__[0], tmp_path / name.replace(".", "/"), dirs_exist_ok=True)
    replace_in(tmp_path / "rejoinder/tasks/measures.py", "_TABLE = (\n", f"_TABLE = (\n{ROW},")
    (tmp_path / "peaks.yaml").write_text(TASK)

    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, ROOT / "leaderboard/results"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests/support")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "share of the total surprisal that falls on one token" in " ".join(done.stdout.split())
    assert ", 0 refused." in done.stdout
    lines = [json.loads(line) for line in (tmp_path / "run/items.jsonl").read_text().splitlines()]
    assert [line["score"] for line in lines] == pytest.approx([-line["max"] / line["total"] for line in lines])
