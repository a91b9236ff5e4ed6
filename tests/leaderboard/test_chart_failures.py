"""A chart's failure costs no table and no result."""

import subprocess
import sys
from pathlib import Path

import altair as alt
import pytest
from synthetic_runs import make_entry, make_run

from rejoinder.leaderboard import charts, read_run
from rejoinder.sweeps.report import write_report
from rejoinder.sweeps.sweep import SweptModel

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return read_run(make_run("run", tasks=["bundled_target_preference"], limit=8))


@pytest.fixture
def dying_engine(tmp_path, monkeypatch):
    (tmp_path / "engine.py").write_text("import os, signal\nos.kill(os.getpid(), signal.SIGKILL)")
    monkeypatch.setattr(charts, "_ENGINE", tmp_path / "engine.py")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_report_is_written_under_a_clusters_memory_limit(run):
    limited = 'ulimit -c 0; ulimit -v 32000000; exec "$0" -m rejoinder report run'
    done = subprocess.run(["bash", "-c", limited, sys.executable], capture_output=True, text=True)
    assert done.returncode == 0 and "ulimit -v" in done.stderr
    page = Path("report.html").read_text(encoding="utf-8")
    assert f"{run.result.tasks['bundled_target_preference'].headline_value:.3f}" in page
    assert "lacks figures" in page and "<img" not in page


def test_a_sweep_keeps_its_table(run, dying_engine):
    with pytest.warns(UserWarning, match="1 of 1 charts could not be drawn"):
        assert write_report([SweptModel("a", run.folder, run.result)], Path("out")) == []
    assert "at_issue_no" in Path("out/sweep.csv").read_text(encoding="utf-8")


def test_the_site_keeps_its_tables(cli, published_data, tmp_path, dying_engine):
    make_entry(tmp_path / "board", "only", tasks=["response_selection", "turn_plausibility"])
    done = cli("leaderboard", "build", "--board", tmp_path / "board", "--out", tmp_path / "site")
    assert done.code == 0 and "no plot" in done.err
    index = (tmp_path / "site" / "index.html").read_text(encoding="utf-8")
    assert "could not be drawn" in index and not (tmp_path / "site" / "figures").exists()
    assert "models/only.html" in (tmp_path / "site/tasks/response_selection.html").read_text(encoding="utf-8")


def test_a_bad_chart_costs_only_itself():
    good = alt.Chart({"values": [{"a": 1}]}).mark_point().encode(alt.X("a:Q", title="Łódź"))
    (first, second, third), problem = charts.draw([good, good.transform_filter("(("), good], with_png=True)
    assert second is None and "1 of 3 charts" in problem
    assert "Łódź" in first.svg and third.png.startswith(b"\x89PNG")
