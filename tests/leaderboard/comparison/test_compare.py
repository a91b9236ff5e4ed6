import json
from statistics import fmean

import pytest
from scipy import stats
from synthetic_runs import edit_json, make_run

from rejoinder.leaderboard.board.ranking import standings, task_places
from rejoinder.model_adapters import Score
from rejoinder.tasks import CAUSAL

ITEMS = 40
TASK = """
data: stimuli.csv
item: id
context: Well?
response: '{{word}} {{reply}}'
conditions: {reply: [good, bad]}
score: total
metrics: {effect: {holds: good > bad, chance: 0.5}}
"""


@pytest.fixture
def task(tmp_path):
    (tmp_path / "stimuli.csv").write_text("id,word\n" + "".join(f"{n},w{n}\n" for n in range(ITEMS)))

    def write(name, extra=""):
        (tmp_path / f"{name}.yaml").write_text(TASK.replace("{{reply}}", "{{reply}} " + name) + extra)
        return tmp_path / f"{name}.yaml"

    return write


def right_on(**wins):
    """Scores by which each task's prediction holds for just the given items."""

    def records(task, _):
        rights = [(s.condition == ("good",)) == (int(s.item) in wins[task.name]) for s in task.stimuli]
        return [
            task.kind.record(s, [Score([right - 2.0], [(0, 1)])] * 2, CAUSAL)
            for s, right in zip(task.stimuli, rights, strict=True)
        ]

    return records


def test_verdicts_in_the_table_and_in_json(cli, tmp_path, task):
    tasks = [task("clear"), task("close"), task("same"), task("bias", "ranked: false")]
    first = right_on(clear=range(36), close=range(26), same=range(9), bias=range(5))
    second = right_on(clear=range(16), close=range(20), same=range(9), bias=range(30))
    a, b = make_run(tmp_path / "a", "one", tasks, records=first), make_run(tmp_path / "b", "two", tasks, records=second)
    found = json.loads(cli("compare", a, b / "result.json", "--json").out)
    rows = found["tasks"]
    assert (found["a"]["model"], found["b"]["model"]) == ("one", "two")
    assert [rows["clear"][key] for key in ("a", "b", "difference", "clusters")] == pytest.approx([0.9, 0.4, 0.5, ITEMS])
    assert [(row["verdict"], row["control"]) for row in rows.values()] == [
        ("A higher", False),
        ("only before correction", False),
        ("no difference found", False),
        ("B higher", True),
    ]
    assert rows["close"]["ci"][0] > 0
    assert rows["close"]["p"] == pytest.approx(2 / 2**6)
    assert rows["close"]["p_holm"] == pytest.approx(2 * rows["close"]["p"])
    assert (rows["same"]["p"], rows["same"]["ci"]) == (1, pytest.approx([-3 / ITEMS, 3 / ITEMS], rel=0.3))
    table = cli("compare", a, b).out
    assert "bias (control)" in table
    assert "the interval excludes zero, but among 4 tests" in table
    assert cli("leaderboard", "new", tmp_path / "board", "--tasks", ",".join(map(str, tasks))).code == 0
    for run in (a, b):
        assert cli("submit", run, "--board", tmp_path / "board").code == 0
    on_the_site = task_places(standings(tmp_path / "board").entries)
    for name, row in rows.items():
        assert [not place.level_with for place in on_the_site[name].values()] == ["higher" in row["verdict"]] * 2
    assert "+0.500" in next(line for line in table.splitlines() if line.startswith("clear"))


@pytest.mark.parametrize("metric", ["holds: good > bad", "top: 1", "compute: mrr", "compute: f1"])
def test_five_items_that_differ_one_way_could_be_luck(cli, tmp_path, task, metric):
    path = task("mine", "correct: {reply: good}")
    path.write_text(path.read_text().replace("holds: good > bad, chance: 0.5", metric))
    a, b = (make_run(tmp_path / str(n), tasks=[path], records=right_on(mine=range(n))) for n in (35, 30))
    row = json.loads(cli("compare", a, b, "--json").out)["tasks"]["mine"]
    assert (row["p"], row["verdict"]) == (pytest.approx(2 / 2**5), "no difference found")
    assert row["ci"][0] <= 0 < row["difference"] < row["ci"][1]


def test_tasks_that_cannot_be_paired_are_skipped_with_the_reason(cli, tmp_path, task):
    sentences = tmp_path / "sentences.yaml"
    sentences.write_text(TASK.replace("context: Well?\nresponse", "text").replace("total", "sentence_total"))
    a = make_run(tmp_path / "a", "one", [task("kept"), task("edited"), task("extra"), task("gone"), sentences])
    others = [task("kept"), task("edited", "sample: {items: 39}"), task("gone"), sentences]
    b = make_run(tmp_path / "b", "two", others, kind="cross_encoder")
    (tmp_path / "gone.yaml").unlink()
    for run in (a, b):
        edit_json(run / "result.json", lambda result: result["tasks"]["gone"].pop("definition"))
    found = json.loads(cli("compare", a, b, "--json").out)
    assert list(found["tasks"]) == ["kept"]
    assert found["tasks"]["kept"]["p_holm"] == found["tasks"]["kept"]["p"]
    reasons = {"edited": "differs", "extra": "B did not run", "gone": "gone.yaml", "sentences": "Not applicable to B"}
    assert all(reason in found["skipped"][name] for name, reason in reasons.items())
    table = cli("compare", a, b).out
    assert "Skipped edited." in table
    assert "the way of scoring differs" in table


def test_runs_on_different_items_are_refused(cli, tmp_path, task):
    a, b = (make_run(tmp_path / str(limit), tasks=[task("mine")], limit=limit) for limit in (10, None))
    done = cli("compare", a, b)
    assert (done.code, done.out) == (1, "")
    assert "A has 10 items and B has 40. Run both with the same --limit." in done.err
    assert "Cannot read" in cli("compare", a, tmp_path / "nowhere").err


def test_too_few_clusters_are_not_tested(cli, tmp_path, task):
    a, b = (make_run(tmp_path / str(seed), tasks=[task("mine")], seed=seed, limit=5) for seed in (0, 1))
    table = cli("compare", a, b).out
    assert "a test needs 6 clusters, and it has 5" in table
    assert "PARTIAL" in table


def test_an_undefined_headline_is_not_tested(cli, tmp_path, published_data):
    a = make_run(tmp_path / "a", tasks=["turn_plausibility"], kind="cross_encoder")
    b = make_run(tmp_path / "b", tasks=["turn_plausibility"], records=lambda _, rows: [rows[0]] * len(rows))
    found = json.loads(cli("compare", a, b, "--json").out)
    row = found["tasks"]["turn_plausibility"]
    assert [row[key] for key in ("b", "difference", "ci", "p", "verdict")] == [None, None, None, None, "not tested"]
    assert "undefined for B" in cli("compare", a, b).out


def test_a_name_cannot_steer_the_terminal(cli, tmp_path, task):
    run = make_run(tmp_path / "a", "x\x1b]0;title\x07\nB: y", [task("mine")])
    assert r"A: x\x1b]0;title\x07\nB: y (causal" in cli("compare", run, run).out


def test_the_overall_score_of_several_runs_and_of_entries_by_their_names(cli, tmp_path, task):
    tasks, board = [task("one"), task("two")], tmp_path / "board"
    assert cli("leaderboard", "new", board, "--tasks", ",".join(map(str, tasks))).code == 0
    wins = {"Best one": (range(36), range(8, 40)), "worst": (range(16), range(20)), "near": (range(2, 38), range(30))}
    for name, (one, two) in wins.items():
        run = make_run(tmp_path / name, name.split()[0], tasks, records=right_on(one=one, two=two))
        assert cli("submit", run, "--board", board, "--name", name).code == 0
    found = json.loads(cli("compare", "best ONE", "worst", tmp_path / "near", "--board", board, "--json").out)
    # With chance at a half, an item adds 1 to the overall score for each of the two tasks that it is right on.
    best, worst, _ = ([(item in one) + (item in two) - 1 for item in range(ITEMS)] for one, two in wins.values())
    overall = found[0]["overall"]["board"]
    assert [overall[key] for key in ("a", "b", "p")] == pytest.approx(
        [fmean(best), fmean(worst), stats.ttest_rel(best, worst).pvalue]
    )
    assert [each["overall"]["board"]["verdict"] for each in found] == ["A higher", "no difference found"]
    assert [len(place.level_with) for place in standings(board).places.values()] == [1, 1, 0]
    table = cli("compare", "Best one", "worst", "near", "--board", board).out
    assert table.count("A: Best one") == table.count("overall: board") == 2
    assert "Did you mean 'worst'?" in cli("compare", "near", "wrost", "--board", board).err
