"""CONTRIBUTING's example of a new kind of metric: one class in one file, from which all else follows."""

import importlib
import json
import re
import statistics
import sys
from pathlib import Path

import pytest
from scipy import stats
from studies import Seeded, replace_in, write_study

import rejoinder
from rejoinder.leaderboard import read_run
from rejoinder.leaderboard.reports.sections import sections, worst_first
from rejoinder.tasks.metrics import kinds, registry
from rejoinder.tasks.metrics.metric import METRIC_KINDS

GUIDE = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text(encoding="utf-8")
(SOURCE,) = (block for block in re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL) if "class Spread" in block)


@pytest.fixture
def study(tmp_path, monkeypatch):
    (tmp_path / "kinds").mkdir()
    (tmp_path / "kinds" / "spread.py").write_text(SOURCE)
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path / "kinds")])
    importlib.reload(registry)
    folder = write_study(tmp_path / "study")
    replace_in(folder / "choice.yaml", "best: {top: 1, chance: 1/3}", "gap: {compute: spread}")
    yield folder
    del METRIC_KINDS["spread"], sys.modules[f"{kinds.__name__}.spread"]


def spreads(run):
    scores = [line["score"] for line in read_run(run).lines["choice"]]
    return [max(scores[first : first + 3]) - min(scores[first : first + 3]) for first in range(0, len(scores), 3)]


def test_its_value_interval_comparison_and_report(cli, study):
    a, b = study / "a", study / "b"
    found = rejoinder.evaluate(Seeded("a"), tasks=study / "choice.yaml", out=a)["tasks"]["choice"]["metrics"]["gap"]
    assert (found["value"], found["n"]) == (pytest.approx(statistics.fmean(spreads(a))), 24)
    assert found["ci"] == pytest.approx(stats.ttest_1samp(spreads(a), 0).confidence_interval(), abs=0.02)

    rejoinder.evaluate(Seeded("b"), tasks=study / "choice.yaml", out=b)
    compared = json.loads(cli("compare", a, b, "--json").out)["tasks"]["choice"]
    assert compared["p"] == pytest.approx(stats.ttest_rel(spreads(a), spreads(b)).pvalue)

    done = cli("report", a, b, "--out", study / "report.html", "--figures", study / "figures")
    assert (done.code, done.err) == (0, "") and ">gap<" in (study / "figures" / "choice-metrics.svg").read_text()
    (section,) = sections([read_run(a)])
    assert worst_first(section.task, section.entries[0])[1][0].summary == f"Value {min(spreads(a)):.3g}"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("spread}", "spraed}", "line 8: 'compute' cannot be 'spraed'. Did you mean 'spread'?"),
        ("spread}", "spread, per_item: true}", "line 8: 'per_item' has no meaning"),
        ("spread}", "spread, where: {candidate: 'true'}}", "line 8: item 1 has only one text (or `where` splits"),
    ],
)
def test_its_validation(cli, study, old, new, cause):
    replace_in(study / "choice.yaml", old, new)
    assert cause in cli("tasks", "check", study / "choice.yaml").err
    assert (
        "spread" in json.loads(cli("tasks", "schema").out)["definitions"]["MetricSpec"]["properties"]["compute"]["enum"]
    )
