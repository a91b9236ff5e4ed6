"""A run still compares, exports and reports after it, or its study folder, has moved or been tidied."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest
from studies import Seeded, replace_in, reverse_rows, write_study

import rejoinder
from rejoinder.leaderboard import read_run
from rejoinder.leaderboard.reports.sections import sections

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0"


@pytest.fixture
def study(tmp_path, monkeypatch):
    folder = write_study(tmp_path / "home" / "study")
    for name in "ab":
        rejoinder.evaluate(Seeded(name), suite=folder / "study.yaml", out=folder / "runs" / name, progress=False)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    return folder


def scores_by_text(cli, run):
    done = cli("export", run)
    assert (done.code, done.err) == (0, "")
    return {(row["context"], row["text"]): row["score"] for row in csv.DictReader(io.StringIO(done.out))}


def findings(cli, a, b):
    compared = json.loads(cli("compare", a, b, "--json").out)
    assert compared["skipped"] == {}
    return compared["tasks"], scores_by_text(cli, a)


def test_a_result_holds_its_definition_and_no_absolute_path(study, tmp_path):
    text = (study / "runs/a/result.json").read_text()
    recorded = json.loads(text)["tasks"]["agreement"]
    assert str(tmp_path) not in text and recorded["file"] == "../../agreement.yaml"
    assert recorded["definition"]["metrics"]["agrees"]["holds"] == "is > are"


def test_the_study_is_sent_with_its_runs_in_it(cli, study, tmp_path):
    before = findings(cli, study / "runs/a", study / "runs/b")
    sent = shutil.move(study, tmp_path / "colleague")
    assert findings(cli, sent / "runs/a", sent / "runs/b") == before
    done = cli("report", sent / "runs/a")
    assert (done.code, done.err) == (0, "") and "Item browser" in Path("report.html").read_text()


def test_the_runs_are_moved_away_from_the_study(cli, study, tmp_path):
    before = findings(cli, study / "runs/a", study / "runs/b")
    (tmp_path / "inbox").mkdir()
    a, b = (shutil.move(study / "runs" / name, tmp_path / "inbox" / name) for name in "ab")
    assert findings(cli, a, b) == before
    shutil.move(study, tmp_path / "home" / "away")
    assert "There is no task file" in cli("export", a, "--per", "token").err


def test_sorted_sheets_keep_each_score_with_its_text(cli, study):
    before = findings(cli, study / "runs/a", study / "runs/b")
    rejoinder.evaluate(Seeded("a"), suite=study / "study.yaml", limit=7, out=study / "runs/few")
    few = scores_by_text(cli, study / "runs/few")
    for sheet in study.glob("*.csv"):
        reverse_rows(sheet)
    rejoinder.evaluate(Seeded("b"), suite=study / "study.yaml", out=study / "runs/sorted")
    tasks, scores = findings(cli, study / "runs/a", study / "runs/sorted")
    assert scores == before[1] and scores_by_text(cli, study / "runs/few") == few
    for name, row in tasks.items():
        assert (row["difference"], *row["ci"]) == pytest.approx((before[0][name]["difference"], *before[0][name]["ci"]))
        first, second = (read_run(study / "runs" / run).result.tasks[name] for run in ("b", "sorted"))
        assert (first.hash, first.scoring_hash, first.metrics) == (second.hash, second.scoring_hash, second.metrics)


def test_a_task_file_that_has_changed_leaves_the_stored_definition(cli, study):
    before = scores_by_text(cli, study / "runs/a")
    replace_in(study / "agreement.yaml", "here.", "there.")
    assert scores_by_text(cli, study / "runs/a") == before
    replace_in(study / "agreement.csv", "cat1,", "dog1,")
    assert "has changed since" in cli("export", study / "runs/a").err


def test_a_report_has_a_metric_that_was_added_after_the_run(cli, study):
    replace_in(study / "choice.yaml", "1/3}", "1/3}\n  later_on: {compute: mrr}")
    assert cli("report", study / "runs/a").code == 0
    assert "later_on" in Path("report.html").read_text() and "earlier metrics" in Path("report.html").read_text()


def test_a_run_of_0_1_0_moves_too_and_pairs_with_a_new_one(cli, study, tmp_path):
    old = shutil.copytree(RELEASED, tmp_path / "old")
    task = old / "agreement.yaml"
    task.write_text(task.read_text() + "\nstart_token: if_needed\n")
    rejoinder.evaluate(Seeded("new"), suite=old / "study.yaml", out=old / "new")
    tasks, _ = findings(cli, old / "run", old / "new")
    stored = read_run(old / "run").result.tasks
    assert [row["a"] for row in tasks.values()] == pytest.approx([task.headline_value for task in stored.values()])


RATED = "data: s.csv\ncontext: Well?\nresponse: '{{r}}'\nratings: x\nscore: total\nmetrics: {m: {compute: spearman}}\n"


def test_another_studys_ratings_of_the_same_texts_are_never_taken(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for group, sign in (("learners", -1), ("natives", 1)):
        Path(group).mkdir()
        Path(group, "t.yaml").write_text(RATED)
        Path(group, "s.csv").write_text("r,x\n" + "".join(f"Reply {n}.,{sign * n}\n" for n in range(12)))
        rejoinder.evaluate(Seeded("a"), tasks=f"{group}/t.yaml", out=f"{group}/run")
    assert "differ in the headline, the ratings" in cli("compare", "natives/run", "learners/run").err
    assert len(sections([read_run("natives/run"), read_run("learners/run")])) == 2
    monkeypatch.setenv("REJOINDER_CACHE_DIR", str(tmp_path / "a colleague's cache"))
    Path("runs").mkdir()
    shutil.move("natives/run", "runs/run")
    assert "There is no task file" in cli("export", "runs/run", "--per", "token").err
