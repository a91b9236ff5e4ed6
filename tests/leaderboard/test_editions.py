"""A lab's board ranks the lab's own suite, by the task files that its owner gave it."""

import csv
import io
import re
import shutil
from dataclasses import replace
from unittest.mock import Mock

import pytest
from studies import Seeded, replace_in, reverse_rows, write_study
from synthetic_runs import edit_json, make_entry

import rejoinder
from rejoinder.leaderboard.editions import builtin_edition
from rejoinder.tasks import CAUSAL, MODEL_KINDS, load_suite


@pytest.fixture
def lab(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(write_study(tmp_path / "lab"))
    assert cli("leaderboard", "new", "board", "--suite", "study.yaml").code == 0
    for model in (Seeded("guesser"), Seeded("knower", ["It is", " is here"])):
        rejoinder.evaluate(model, suite="study.yaml", out=f"runs/{model.name}", progress=False)
        assert cli("submit", f"runs/{model.name}", "--board", "board").code == 0
    return tmp_path / "lab"


def ranking(cli, board="board", *flags):
    done = cli("leaderboard", "show", "--board", board, "--format", "csv", *flags)
    assert (done.code, done.err) == (0, "")
    return list(csv.DictReader(io.StringIO(done.out)))


def test_it_ranks_by_the_suites_weights(cli, lab):
    first, second = ranking(cli)
    assert (first["name"], first["rank"], float(first["overall"]), second["rank"]) == ("knower", "1", 1, "2")
    agreement, choice = (float(second["agreement"]) - 1 / 2) / (1 / 2), (float(second["choice"]) - 1 / 3) / (2 / 3)
    assert float(second["overall"]) == pytest.approx((agreement + 3 * choice) / 4)
    own = rejoinder.evaluate(Seeded("guesser"), suite="study.yaml")["overall"]["study"]
    assert [own["value"], *own["ci"]] == [float(second[f"overall{end}"]) for end in ("", "_low", "_high")]
    assert "2 verified, 0 refused" in cli("verify", "board").out
    assert cli("leaderboard", "build", "--board", "board").code == 0
    assert "Counts for 75%" in (lab / "site/tasks/choice.html").read_text()
    assert not [file for file in (lab / "board").rglob("*.*") if str(lab).encode() in file.read_bytes()]


def test_it_survives_a_move_a_sort_a_new_metric_and_a_longer_suite(cli, lab, tmp_path, monkeypatch):
    before = ranking(cli)
    monkeypatch.chdir(tmp_path)
    moved = shutil.move(lab, tmp_path / "moved")
    for sheet in moved.glob("*.csv"):
        reverse_rows(sheet)
    replace_in(moved / "choice.yaml", "1/3}", "1/3}\n  rank: {compute: mrr}")
    replace_in(moved / "study.yaml", "tasks: [", "tasks: [bundled_ellipsis, ")
    assert ranking(cli, moved / "board") == before
    assert "2 verified, 0 refused" in cli("verify", moved / "board").out


def test_corrected_labels_keep_the_entries(cli, lab):
    replace_in(lab / "agreement.csv", "cat0,a", "cat0,b")
    assert "2 verified" in cli("verify", "board").out


def forge(figures):
    if isinstance(figures, dict):
        if "value" in figures:
            figures.update(value=0.987, ci=[0.987, 0.987])
        if "unknown_tokens" in figures:
            figures.update(unknown_tokens=987)
        for part in figures.values():
            forge(part)


@pytest.mark.parametrize(
    "cover", [{}, {"hash": "0" * 64}, {"figures_revision": 0}, {"definition": None}, {"scoring_hash": "0" * 64}]
)
def test_an_edited_figure_appears_nowhere(cli, lab, cover, monkeypatch, tmp_path):
    entry, other = sorted(lab.glob("board/*-*"))
    edit_json(entry / "result.json", lambda found: [forge(found), [t.update(cover) for t in found["tasks"].values()]])
    # On the machine of the board's owner, which has no note of where the submitter's task files were.
    monkeypatch.setenv("REJOINDER_CACHE_DIR", str(tmp_path / "owner"))
    monkeypatch.setattr("rejoinder.leaderboard.charts.subprocess.run", Mock(side_effect=OSError(0, "not needed")))
    commands = [("leaderboard", "show", "--board", "board", "--format", style) for style in ("text", "csv")]
    commands += [("leaderboard", "build", "--board", "board"), ("report", entry), ("compare", entry, other)]
    commands += [("table", entry), ("table", entry, "--format", "csv"), ("methods", entry)]
    shown = [cli(*command) for command in commands]
    assert {done.code for done in shown} == {1 if "scoring_hash" in cover else 0}
    texts = [done.out + done.err for done in shown] + [page.read_text() for page in lab.rglob("*.html")]
    assert not [text for text in texts if re.search(r"0\.987|\b987\b", text)]
    assert cli("verify", entry).code == (0 if cover and "scoring_hash" not in cover else 1)


def test_an_edited_overall_score_is_refused(cli, lab):
    edit_json(lab / "runs/guesser/result.json", lambda result: result["overall"]["study"].update(value=0.99))
    assert "overall.value is 0.99" in cli("verify", "runs/guesser", "--board", "board").out


def test_a_submitters_own_copy_of_the_task_does_not_count(cli, lab, tmp_path):
    easier = write_study(tmp_path / "easier")
    replace_in(easier / "choice.csv", "Not 1.", "Nope 1.")
    rejoinder.evaluate(Seeded("sly"), suite=easier / "study.yaml", out=easier / "run")
    assert "other stimuli" in cli("submit", easier / "run", "--board", "board").err
    assert "not a built-in task" in cli("verify", "runs/knower").out
    assert cli("verify", "runs/knower", "--board", "board").code == 0


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("choice.csv", "Not 1.", "Nope 1.", "choice has other stimuli"),
        ("choice.yaml", "best:", "top_one:", "choice has the headline top_one in place of best"),
    ],
)
def test_a_frozen_task_cannot_change_unnoticed(cli, lab, file, old, new, cause):
    replace_in(lab / file, old, new)
    done = cli("leaderboard", "show", "--board", "board")
    assert (done.code, done.out) == (1, "") and cause in done.err


def test_a_corrected_headline_is_said_on_the_board(cli, lab):
    assert "corrected" not in cli("leaderboard", "show", "--board", "board").out
    replace_in(lab / "choice.yaml", "top: 1", "top: 1, measure: mean")
    assert "the score on choice has been corrected" in cli("leaderboard", "show", "--board", "board").out


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("agreement.yaml", "holds: is > are", "mean: is - are", "has no highest value"),
        ("agreement.yaml", ", chance: 0.5", "", "needs a `chance`"),
        ("agreement.yaml", "score:", "ranked: false\nscore:", "it is a control"),
        ("study.yaml", "{agreement:", "{agreemnt:", "line 2: 'agreemnt' is not among the suite's tasks. Did you mean"),
        ("study.yaml", "1, choice.yaml: 3", "0", "every weight is 0"),
        ("study.yaml", ": 3", ": -3", "line 2"),
    ],
)
def test_what_cannot_make_an_overall_score(cli, tmp_path, file, old, new, cause):
    replace_in(write_study(tmp_path) / file, old, new)
    assert cause in cli("leaderboard", "new", tmp_path / "board", "--suite", tmp_path / "study.yaml").err
    assert not (tmp_path / "board").exists()


def test_an_edition_is_never_written_over(cli, lab):
    assert "is frozen" in cli("leaderboard", "new", "board", "--tasks", "choice.yaml").err


def test_the_standard_suite_gives_a_rank_on_the_standard_board():
    edition, suite = builtin_edition(), load_suite("standard")
    assert edition.frozen.keys() <= {path.stem for path in suite.tasks}
    assert edition.weights == suite.overall


def test_a_kind_of_model_can_be_ranked_apart_and_a_new_kind_is_drawn(cli, lab, monkeypatch):
    monkeypatch.setitem(MODEL_KINDS, "ninth", replace(CAUSAL, name="ninth"))
    tasks = [lab / "agreement.yaml", lab / "choice.yaml"]
    for seed, kind in enumerate(("masked", "masked", "ninth", "causal")):
        make_entry(lab / "board", f"{kind}{seed}", tasks=tasks, kind=kind, seed=seed)
    together = {row["name"]: row["overall"] for row in ranking(cli)}
    replace_in(lab / "board/edition.yaml", "tasks:", "ranked_apart: {masked: They see later words.}\ntasks:")
    main, apart = ranking(cli), ranking(cli, "board", "--edition", "study_masked")
    assert [(row["name"], row["unranked"]) for row in main if not row["rank"]] == [
        (name, "masked models are ranked apart") for name in ("masked0", "masked1")
    ]
    assert [row["rank"] for row in apart] == ["1", "2", "", "", "", ""]
    assert {row["name"]: row["overall"] for row in main + apart if row["rank"]} == together
    done = cli("leaderboard", "build", "--board", "board")
    assert (done.code, done.err) == (0, "") and "4 in study, 2 in study_masked" in done.out
    assert "They see later words." in (lab / "site/rankings/overall_masked.html").read_text()
    assert "ninth" in (lab / "site/figures/size.svg").read_text()
    replace_in(lab / "board/edition.yaml", "{masked:", "{maskd:")
    assert "Did you mean 'masked'?" in cli("verify", "board").err


@pytest.mark.parametrize("style", ["text", "markdown", "latex"])
def test_a_table_leaves_out_the_models_of_another_ranking(cli, lab, style):
    tasks = [lab / "agreement.yaml", lab / "choice.yaml"]
    for seed, kind in enumerate(("masked", "causal")):
        make_entry(lab / "board", f"our{kind}", tasks=tasks, kind=kind, seed=seed)
    replace_in(lab / "board/edition.yaml", "tasks:", "ranked_apart: {masked: They see later words.}\ntasks:")
    show = ("leaderboard", "show", "--board", "board", "--format", style)
    main, apart = cli(*show).out, cli(*show, "--edition", "study_masked").out
    assert "ourcausal" in main and "ourmasked" not in main and "For masked models, see" in main
    assert "ourmasked" in apart and "ourcausal" not in apart and "This ranking is for masked models." in apart
    assert "Only entries with all these tasks" not in main + apart
