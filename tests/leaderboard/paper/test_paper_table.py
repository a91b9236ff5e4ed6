"""`rejoinder table`, against figures worked out from the scores."""

import csv
import io
import re
import statistics
from pathlib import Path
from unittest.mock import patch

import pytest
from markdown_it import MarkdownIt
from scipy import stats
from studies import Seeded, replace_in, write_study
from synthetic_runs import edit_json, make_entry, make_run
from typesetting import compiled

import rejoinder
from rejoinder.leaderboard import read_run

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0" / "run"
GROUPS = ["50% a_b & c", "[x] *y* #1 $2", "{a\\b ~^ <|>", "Łódź ą 猫 --"]


@pytest.fixture
def task(tmp_path):
    with (tmp_path / "pairs.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(n, f"w{n}", GROUPS[n % 4], 5 * (1 + n % 3)) for n in range(48)]
        csv.writer(file).writerows([("id", "word", "Phenomenon", "length"), *rows])
    (tmp_path / "my_pairs.yaml").write_text(
        "data: pairs.csv\nitem: id\ntext: '{{word}} {{form}}'\nconditions: {form: [good, bad]}\n"
        "score: sentence_total\nmetrics: {accuracy: {holds: good > bad, chance: 0.5}}"
    )
    return tmp_path / "my_pairs.yaml"


def table(cli, *arguments):
    done = cli("table", *arguments, "--format", "csv")
    assert done.code == 0, done.err
    return list(csv.DictReader(io.StringIO(done.out)))


def scores_of(run):
    return {(int(line["item"]), line["conditions"]["form"]): line["score"] for line in read_run(run).lines["my_pairs"]}


@pytest.mark.parametrize("limit", [None, 20])
def test_by_a_column_that_no_metric_lists(cli, task, tmp_path, limit):
    run = make_run(tmp_path / "run", tasks=[task], limit=limit)
    scores = scores_of(run)
    rows = {row["group"]: row for row in table(cli, run, "--by", "phenomenon")}
    assert rows.keys() == {*GROUPS, ""}
    for number, group in enumerate(GROUPS):
        items = {item for item, _ in scores if item % 4 == number}
        expected = statistics.fmean(scores[item, "good"] > scores[item, "bad"] for item in items)
        assert (float(rows[group]["value"]), int(rows[group]["n"])) == (pytest.approx(expected), len(items))
        assert ("PARTIAL" in rows[group]["notes"]) == bool(limit)


def test_numbers_are_in_order_and_columns_cross(cli, task, tmp_path):
    run = make_run(tmp_path / "run", tasks=[task])
    assert [row["group"] for row in table(cli, run, "--by", "length")] == ["5", "10", "15", ""]
    assert [row["n"] for row in table(cli, run, "--by", "length", "--by", "phenomenon")] == ["4"] * 12 + ["48"]


def test_a_factor_that_the_headline_compares_gets_mean_scores(cli, task, tmp_path):
    run = make_run(tmp_path / "run", tasks=[task])
    good = table(cli, run, "--by", "form")[0]
    values = [score for (_, form), score in scores_of(run).items() if form == "good"]
    assert (good["group"], good["metric"]) == ("good", "total log-probability")
    expected = [statistics.fmean(values), *stats.ttest_1samp(values, 0).confidence_interval()]
    assert [float(good[column]) for column in ("value", "low", "high")] == pytest.approx(expected)


def test_a_missing_column_is_refused_or_warned_of(cli, task, tmp_path):
    run = make_run(tmp_path / "run", tasks=[task, write_study(tmp_path) / "agreement.yaml"])
    done = cli("table", run, "--by", "phenomenom")
    assert done.code == 1 and "Did you mean 'phenomenon'?" in done.err
    done = cli("table", run, "--by", "phenomenon")
    assert done.code == 0 and "agreement has no factor or column" in done.err and "agrees" not in done.out


def test_figures_and_the_overall_score_are_todays(cli, tmp_path):
    study = write_study(tmp_path)
    stored = rejoinder.evaluate(Seeded("a", ["is here"]), suite=study / "study.yaml", out=tmp_path / "run")
    assert float(table(cli, tmp_path / "run")[-1]["value"]) == stored["overall"]["study"]["value"]
    rejoinder.evaluate(
        Seeded("a", ["is here"]), tasks=[study / "choice.yaml", study / "agreement.yaml"], out=study / "b"
    )
    with_suite, without = table(cli, tmp_path / "run", study / "b")[-2:]
    assert (with_suite["task"], with_suite["value"]) == (without["task"], without["value"])
    replace_in(study / "agreement.yaml", "is > are", "are > is")
    agreement, choice, overall = (float(row["value"]) for row in table(cli, tmp_path / "run"))
    assert (stored["tasks"]["agreement"]["metrics"]["agrees"]["value"], agreement) == (1, 0)
    assert overall == pytest.approx((-1 + 3 * (choice - 1 / 3) / (2 / 3)) / 4)


def test_a_lost_task_keeps_its_stored_figures_and_says_so(cli, task, tmp_path):
    run = make_run(tmp_path / "run", tasks=[task])
    (tmp_path / "pairs.csv").unlink()
    (row,) = table(cli, run)
    assert float(row["value"]) == read_run(run).result.tasks["my_pairs"].headline_value
    assert "stored figures" in row["notes"]
    assert "cannot be broken down" in cli("table", run, "--by", "length").err


def test_a_run_of_the_first_release(cli):
    stored = read_run(RELEASED).result.tasks
    assert {row["task"]: float(row["value"]) for row in table(cli, RELEASED)} == {
        name: pytest.approx(task.headline_value) for name, task in stored.items()
    }


def flawed(task, rows):
    return [row | {"unknown_tokens": 1} for row in rows]


def test_markdown_keeps_names_and_marks_only_the_flawed_run(cli, task, tmp_path):
    runs = [make_run(tmp_path / "a", "a|*b*", [task]), make_run(tmp_path / "b", "b", [task], records=flawed)]
    tokens = MarkdownIt("commonmark").enable("table").parse(cli("table", *runs, "--by", "phenomenon").out)
    cells = ["".join(part.content for part in token.children) for token in tokens if token.type == "inline"]
    assert {*GROUPS, "a|*b*", "<sup>a</sup> The tokenizer did not know some of the text."} <= set(cells)
    row = cells[cells.index(GROUPS[0]) :]
    assert row[3].endswith("]") and row[4].endswith("]<sup>a</sup>")


@pytest.mark.slow
def test_latex_compiles_and_fits_the_page(cli, task, tmp_path):
    runs = [make_run(tmp_path / f"r{n}", f"lab/m_{n}&100%", [task], seed=n, records=flawed) for n in range(5)]
    runs.append(make_run(tmp_path / "part", "part", [task], limit=5, dtype="bfloat16"))
    tables = [
        cli("table", *runs[:count], *by, "--format", "latex").out
        for count, by in ((6, ()), (5, ("--by", "phenomenon")), (6, ("--by", "id")))
    ]
    text = compiled(tmp_path, "\n".join(tables))
    for expected in (
        "4&100%",
        "50% a",
        "b & c",
        "[x] *y* #1 $2",
        "<|>",
        "U+732B",
        "scored in bfloat16",
        "PARTIAL: it",
    ):
        assert expected in text
    assert all(f"{read_run(run).result.tasks['my_pairs'].headline_value:.3f}" in text for run in runs)


@pytest.mark.slow
def test_the_boards_latex_compiles(cli, published_data, tmp_path):
    make_entry(tmp_path / "board", "one", "[a] 5% b_c & #d", {"Switchboard": "yes"}, tasks=["response_selection"])
    done = cli("leaderboard", "show", "--board", tmp_path / "board", "--format", "latex")
    text = compiled(tmp_path, done.out)
    assert "[a] 5% b" in text and "#d" in text and "† Trained on" in " ".join(text.split())


def test_an_effect_has_its_p_in_every_view(cli, task, tmp_path):
    replace_in(task, "accuracy: {holds: good > bad, chance: 0.5}", "effect: {mean: good - bad}")
    run = make_run(tmp_path / "run", tasks=[task])
    scores = scores_of(run)
    good, bad = ([scores[item, form] for item in range(48)] for form in ("good", "bad"))
    p = stats.ttest_rel(good, bad).pvalue
    first_group, *_, whole = table(cli, run, "--by", "length")
    assert float(whole["p"]) == pytest.approx(p)
    assert float(first_group["p"]) == pytest.approx(stats.ttest_rel(good[::3], bad[::3]).pvalue)
    assert f"], p = {p:.3f}" in cli("table", run).out
    cli("report", run, "--out", tmp_path / "report.html")
    assert f"n=48, p = {p:.3f}" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.fixture
def sweep(cli, task, tmp_path):
    rejoinder.register_adapter("seeded", Seeded)
    (tmp_path / "study.yaml").write_text("tasks: [my_pairs.yaml]\noverall: [my_pairs]\n")
    models = [f"seeded:out/seed{seed}/checkpoint-{step}" for seed in (1, 2) for step in (20, 100, 5)]
    with patch("rejoinder.leaderboard.charts.subprocess.run", side_effect=OSError(0, "not needed")):
        assert cli("sweep", *models, "--suite", tmp_path / "study.yaml", "--out", tmp_path / "sweep").code == 0
    return tmp_path / "sweep"


def test_columns_are_named_by_what_differs(cli, task, sweep, tmp_path):
    def names(*arguments):
        return list(dict.fromkeys(row["run"] for row in table(cli, *arguments)))

    assert names(sweep) == [f"seed{seed}/checkpoint-{step}" for seed in (1, 2) for step in (5, 20, 100)]
    assert names(sweep, "--mean-over", "checkpoint") == ["seed1", "seed2"]
    assert names(sweep, "--mean-over", "checkpoint", "--name", "Ours", "--name", "Theirs") == ["Ours", "Theirs"]
    plain, half = (make_run(tmp_path / dtype, tasks=[task], dtype=dtype) for dtype in ("float32", "float16"))
    assert names(plain, half) == ["model (float32)", "model (float16)"]
    assert names(plain, make_run(tmp_path / "again", tasks=[task])) == ["model (float32)", "model (again)"]
    assert "each of the 6 columns" in cli("table", sweep, "--name", "One").err
    assert "No two of these models" in cli("table", sweep, "--mean-over", "fold").err
    assert "would count twice" in cli("table", sweep, sweep, "--mean-over", "seed").err


def test_a_mean_over_seeds_pairs_their_items(cli, sweep):
    seeds = list(map(scores_of, sweep.glob("*checkpoint-5-*")))
    good = table(cli, sweep, "--mean-over", "seed", "--by", "form")[0]
    by_item = [statistics.fmean(scores[item, "good"] for scores in seeds) for item in range(48)]
    expected = [statistics.fmean(by_item), *stats.ttest_1samp(by_item, 0).confidence_interval()]
    assert (good["run"], good["runs"]) == ("checkpoint-5", "2")
    assert [float(good[column]) for column in ("value", "low", "high")] == pytest.approx(expected)
    shares = [statistics.fmean(scores[item, "good"] > scores[item, "bad"] for item in range(48)) for scores in seeds]
    share, overall = (row for row in table(cli, sweep, "--mean-over", "seed") if row["run"] == "checkpoint-5")
    assert [float(share["value"]), float(share["sd"])] == pytest.approx(
        [statistics.fmean(shares), statistics.stdev(shares)]
    )
    for column in ("value", "low", "high"):
        assert float(overall[column]) == pytest.approx(2 * float(share[column]) - 1, abs=1e-9)


def test_seeds_that_agree_on_every_item_do_not_narrow_the_interval(cli, task, tmp_path):
    runs = [make_run(tmp_path / name, name, [task]) for name in "abc"]
    for by in ((), ("--by", "length")):
        alone, mean = table(cli, runs[0], *by)[0], table(cli, *runs, *["--name", "x"] * 3, *by)[0]
        assert [float(mean[end]) for end in ("low", "high")] == pytest.approx(
            [float(alone["low"]), float(alone["high"])]
        )


def test_a_mean_is_never_of_only_some_of_its_runs(cli, task, tmp_path):
    runs = [make_run(tmp_path / f"s{n}", f"m-seed{n}", [task], limit=limit) for n, limit in enumerate((None, 9))]
    assert cli("table", *runs, "--mean-over", "seed").out.count("not in every run") == 2


@pytest.mark.slow
def test_a_sweep_becomes_a_latex_table_of_the_seeds_means(cli, sweep, tmp_path):
    rows = table(cli, sweep, "--mean-over", "seed")
    command = ("table", sweep, "--mean-over", "seed", "--format", "latex")
    text = compiled(tmp_path, cli(*command).out + cli(*command, "--transpose").out)
    for row in rows[:3]:
        assert re.search(rf"^ *{row['run']}\W*a +{float(row['value']):.3f} \(", text, re.MULTILINE)
    assert text.count("The mean of 2 runs: seed1, seed2.") == text.count("checkpoint-100") == 2


def test_a_run_from_before_a_baseline_has_not_run_it(cli, published_data, tmp_path):
    def without_baseline(_, rows):
        return [{field: value for field, value in row.items() if field != "wrong_score"} for row in rows]

    old = make_run(tmp_path / "old", "lab/old", ["turn_plausibility"], records=without_baseline)
    shown = cli("table", old, make_run(tmp_path / "new", "lab/new", ["turn_plausibility"])).out
    assert re.search(r"\| alignment_blind .*\| +not run \| +-?0\.\d{3}", shown)
    assert "n/a" not in shown


def test_a_score_over_replaced_tasks_does_not_pass_for_today_s(cli, published_data, tmp_path):
    weights = {"turn_plausibility": 0.5, "turn_plausibility_dailydialog": 0.5}
    run = make_run(tmp_path / "run", tasks=list(weights))
    stored = {"weights": weights, "value": 0.5, "ci": None, "n": 20, "interval_method": "jackknife"}
    edit_json(run / "result.json", lambda result: result.update(overall={"human.next_turn": stored}))
    name = "human.next_turn (earlier edition)"
    *headlines, overall = (row for row in table(cli, run) if row["metric"] != "alignment_blind")
    assert overall["task"] == f"overall: {name}"
    assert float(overall["value"]) == pytest.approx(statistics.fmean(float(row["value"]) for row in headlines))
    assert name in cli("compare", run, run).out
    assert name in cli("export", run, "--format", "eee").out
    edit_json(run / "result.json", lambda result: result.update(has_own_suite=True))
    assert table(cli, run)[-1]["task"] == "overall: human.next_turn"
