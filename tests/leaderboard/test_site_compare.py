"""Comparing two models on the site, and taking a ranking away, on a lab's small board."""

import csv
import io
import json
import re
import shlex
from itertools import permutations

import pytest
from synthetic_runs import make_entry

from rejoinder.leaderboard.editions import freeze
from rejoinder.leaderboard.site import build, pairs
from rejoinder.tasks import load_task

REPLIES = """\
data: replies.csv
item: talk
conditions: {candidate: '{{id}}'}
context: 'Did {{talk}} call, %s?'
response: 'Yes, at {{id}}.'
score: mean
"""
TASKS = {
    "rated": REPLIES % "Ann" + "ratings: {columns: rating}\nmetrics: {alignment: {compute: spearman, chance: 0}}",
    "picked": REPLIES % "Ben" + "correct: {rating: 3}\nmetrics: {first: {top: 1, chance: 0.3333}}",
    "again": REPLIES % "Cy" + "correct: {rating: 3}\nmetrics: {first: {top: 1, chance: 0.3333}}",
    "control": REPLIES % "Di" + "ranked: false\ncorrect: {rating: 3}\nmetrics: {first: {top: 1, chance: 0.3333}}",
}
NAMES = {"best": "Best", "near": "<img src=x onerror=alert(1)> & co", "weak": "=1+1", "flat": "Flat", "part": "Part"}
IN_WORDS = {"only before correction": "could be luck"}
CHOOSE_AND_READ = """chosen => {
  for (const [side, slug] of Object.entries(chosen)) document.getElementById(side).value = slug;
  document.querySelector("form").dispatchEvent(new Event("input"));
  const words = (cell) => (cell.checkVisibility() ? cell.innerText : "");
  const rows = [...document.querySelectorAll("tr[data-key]")].filter((row) => row.checkVisibility());
  return rows.map((row) => [row.dataset.key, [...row.cells].slice(1).map(words)]);
}"""


def with_equal_scores_where_rated(task, rows):
    same = {"score": -4.0, "mean": 4.0, "max": 4.0, "var": 0.0, "relative": 0.0, "relative_total": 0.0}
    return [row | same | {"total": 4.0 * row["tokens"]} for row in rows] if task.name == "rated" else rows


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = tmp_path_factory.mktemp("lab")
    replies = [f"t{talk},r{talk}x{rating},{rating}\n" for talk in range(32) for rating in (1, 2, 3)]
    (lab / "replies.csv").write_text("talk,id,rating\n" + "".join(replies))
    for name, text in TASKS.items():
        (lab / f"{name}.yaml").write_text(text)
    tasks = [load_task(lab / f"{name}.yaml") for name in TASKS]
    families = {"rating": ["rated"], "picking": ["picked", "again"]}
    freeze(lab / "board/edition.yaml", "lab", tasks, {"rated": 1, "picked": 0.5, "again": 0.5}, families)
    runs = {
        "best": {"skill": 3, "tasks": tasks},
        "near": {"skill": 1.6, "tasks": tasks, "kind": "masked"},
        "weak": {"skill": 0, "tasks": tasks},
        "flat": {"skill": 1, "tasks": tasks, "records": with_equal_scores_where_rated},
        "part": {"skill": 1, "tasks": tasks[:1]},
    }
    for seed, (slug, run) in enumerate(runs.items()):
        make_entry(lab / "board", slug, NAMES[slug], seed=seed, **run)
    build(lab / "board", lab / "site")
    return lab


@pytest.fixture
def page(browser, lab):
    page = browser.new_page(offline=True)
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.goto((lab / "site/compare.html").as_uri())
    yield page
    assert not problems and not page.locator("img").count()
    page.close()


def shown(page, a, b):
    """The words of each row's cells, by the row's name in `rejoinder compare`."""
    return dict(page.evaluate(CHOOSE_AND_READ, {"a": a, "b": b}))


def printed(cli, command, lab):
    """The same, from the table that the page's own command prints."""
    done = cli(*(lab / "board" if word == "BOARD" else word for word in shlex.split(command)[1:]))
    assert done.code == 0, done.err
    lines = [re.split(r"\s{2,}", line) for line in done.out.splitlines()[4:]]
    return {cells[0].removesuffix(" (control)"): cells[-8:] for cells in lines if len(cells) > 8}


def test_every_pair_has_the_figures_of_the_command(cli, lab, page):
    verdicts = set()
    for a, b in permutations(NAMES, 2):
        found = shown(page, a, b)
        expected = printed(cli, page.inner_text("pre"), lab)
        # An overall score that is undefined is on no page.
        expected = {key: row for key, row in expected.items() if key in TASKS or "undefined" not in row}
        assert found.keys() == expected.keys(), (a, b)
        for key, (first, second, difference, interval, _, p, corrected, verdict) in expected.items():
            gap = [text for text in (difference, interval) if text != "-"]
            tests = [corrected, f"alone {p}"] if corrected not in ("-", p) else [p.strip("-")]
            words = IN_WORDS | {"A higher": f"{NAMES[a]} is higher", "B higher": f"{NAMES[b]} is higher"}
            assert found[key] == [first, second, "\n".join(gap), "\n".join(tests), words.get(verdict, verdict)]
            verdicts.add(verdict)
    assert verdicts == {"A higher", "B higher", "only before correction", "no difference found", "not tested"}


def test_the_summary_counts_no_control_and_the_address_keeps_the_pair(page):
    assert shown(page, "weak", "best")["control"][-1] == "Best is higher"
    assert page.inner_text("#summary") == "Of 3 tasks tested, Best is higher on 3."
    page.get_by_role("button", name="Swap").press("Enter")
    page.reload()
    assert [page.get_by_label(f"Model {side}").input_value() for side in "AB"] == ["best", "weak"]
    page.get_by_label("Model B").select_option("part")
    assert "only this model has them: Picked, Again, Control." in page.inner_text("#about-a")
    assert not shown(page, "best", "best") and "two different models" in page.inner_text("#summary")
    page.goto(page.url.replace("b=best", "b=gone"))
    assert page.inner_text("#summary").startswith("The board has no gone")


def test_past_the_limit_a_pair_keeps_its_scores_and_verdicts(lab, page, monkeypatch, tmp_path):
    in_full = {pair: shown(page, *pair) for pair in permutations(NAMES, 2)}
    monkeypatch.setattr(pairs, "MOST_IN_FULL", 2)
    build(lab / "board", tmp_path)
    page.goto((tmp_path / "compare.html").as_uri())
    complete = []
    for pair, rows in in_full.items():
        found = shown(page, *pair)
        if page.is_hidden("#in-brief"):
            complete.append(pair)
            assert found == rows
        else:
            brief = {key: [*row[:2], "", "", row[-1]] for key, row in rows.items()}
            assert found == json.loads(json.dumps(brief).replace("could be luck", "no difference found"))
    assert complete == [("best", "near"), ("near", "best")]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\N{BYTE ORDER MARK}"))))


def test_a_rankings_files_are_the_boards_own_table(cli, lab):
    whole = rows_of(cli("leaderboard", "show", "--board", lab / "board", "--format", "csv").out)
    ranked = [row for row in whole if row["rank"]]
    assert rows_of((lab / "site/rankings/overall.csv").read_text(encoding="utf-8")) == ranked
    assert [row["name"] for row in ranked] == ["Best", NAMES["near"], "'=1+1"]
    latex = (lab / "site/rankings/overall.tex").read_text(encoding="utf-8")
    assert all(f"{float(row['overall']):.3f}".removeprefix("-") in latex for row in ranked)
    assert r"\& co" in latex and "Flat" not in latex

    family = json.loads((lab / "site/rankings/overall-picking.json").read_bytes())
    assert family["weights"] == {"picked": 0.5, "again": 0.5}
    within = {row["entry"]: (int(row["picking_rank"]), float(row["picking"])) for row in whole if row["picking"]}
    assert {row["entry"]: (row["rank"], row["overall"]) for row in family["entries"]} == within
    assert "flat" in within
