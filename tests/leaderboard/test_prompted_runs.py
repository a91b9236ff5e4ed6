"""A run with a prompt, through every command that reads one."""

import csv
import hashlib
import json
import re

import pytest
from questions import QUIZ, Answering, right_label, write_quiz

import rejoinder
from rejoinder.leaderboard.board.ranking import standings, task_places
from rejoinder.leaderboard.editions import builtin_edition
from rejoinder.tasks import draw, load_suite, load_task

READ = """
data: quiz.csv
item: id
context: 'Is {{n}} odd?'
response: '{{n}}'
score: total
ratings: {columns: answers, separator: ' ', labels: {odd: 1, even: -1, neither: 0}}
metrics: {rating: {compute: spearman, chance: 0}}
"""


def probability(prompt, label):
    """It answers rightly. Read, it finds even numbers likelier, which is the reverse of the ratings."""
    if "true of" in prompt:
        return 0.6 if label == right_label(prompt) else 0.1 + draw(prompt, label) / 2**64 / 20
    return (0.2, 0.1)[int(label) % 2]


@pytest.fixture
def run(tmp_path):
    quiz = write_quiz(tmp_path, text=QUIZ.replace("rating, chance: 0", "rating, chance: 0, headline: true"))
    quiz.write_text(quiz.read_text() + "same_items_as: read\n")
    (tmp_path / "read.yaml").write_text(READ)
    tasks = [quiz, tmp_path / "read.yaml"]
    rejoinder.evaluate(Answering(probability), tasks=tasks, out=tmp_path / "run", cache=False, progress=False)
    return tmp_path / "run"


@pytest.mark.slow
def test_the_report_sets_asking_beside_reading(cli, run):
    assert cli("report", run, "--out", run / "r.html").code == 0
    section = re.search(r'<section id="asking">.*?</section>', (run / "r.html").read_text(), re.DOTALL)[0]
    asked, read, gain = map(
        float, re.findall(r'data-label="(?:Asked|Read)[^"]*">\s*([-.\d]+)', section.replace("\u2212", "-"))
    )
    assert asked > 0.8 and read == -1 and gain == pytest.approx(asked - read, abs=2e-3)


def test_a_persons_answer_is_exported_once(cli, run):
    assert cli("export", run, "--per", "rating", "--out", run / "r.csv").code == 0
    rows = [row for row in csv.DictReader((run / "r.csv").open(encoding="utf-8-sig")) if row["task"] == "quiz"]
    assert len(rows) == 12 * 4
    assert sum(float(rows[0][f"score_{option}"]) for option in ("odd", "even", "neither")) == pytest.approx(1)


def test_the_methods_say_how_it_was_asked(cli, run):
    text = cli("methods", run).out
    assert "with the options in every rotation" in text and "of an answer went to no option" in text


@pytest.mark.parametrize(
    ("change", "message"),
    [({}, None), ({"score": 0.9}, "do not add up to one answer"), ({"outside": 0.0}, "differ in 'outside'")],
)
def test_a_board_checks_the_answers(cli, run, change, message):
    board = run.parent / "board"
    assert cli("leaderboard", "new", board, "--tasks", f"{run.parent}/quiz.yaml,{run.parent}/read.yaml").code == 0
    first, *others = (run / "items.jsonl").read_text().splitlines(keepends=True)
    items = "".join([json.dumps(json.loads(first) | change) + "\n", *others]).encode()
    (run / "items.jsonl").write_bytes(items)
    result = json.loads((run / "result.json").read_text()) | {"items_sha256": hashlib.sha256(items).hexdigest()}
    (run / "result.json").write_text(json.dumps(result))
    done = cli("submit", run, "--board", board)
    assert (done.code == 0) if message is None else (done.code == 1 and message in done.err)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_task_that_is_mostly_answered_outside_the_options_gives_no_rank(cli, run):
    quiz, board, seldom = run.parent / "quiz.yaml", run.parent / "board", run.parent / "seldom"
    assert cli("leaderboard", "new", board, "--tasks", quiz).code == 0
    for out, share in ((run, 1.0), (seldom, 0.5)):
        model = Answering(lambda prompt, label, share=share: share * probability(prompt, label) ** (2 - share))
        model.fingerprint = str(share)
        rejoinder.evaluate(model, tasks=[quiz], out=out, cache=False, progress=False)
        assert cli("submit", out, "--board", board, "--name", out.name).code == 0
    ranked, unranked = csv.DictReader(cli("leaderboard", "show", "--board", board, "--format", "csv").out.splitlines())
    assert (ranked["name"], ranked["rank"], unranked["rank"]) == ("run", "1", "")
    assert unranked["quiz"] and "over half of its answer" in unranked["unranked"]
    assert list(task_places(standings(board).entries)["quiz"]) == [ranked["entry"]]
    assert "Over half of B's answer went to no option" in cli("compare", run, seldom).err


def test_the_edition_is_the_suite_and_its_twins_have_the_same_rows(published_data):
    edition, suite = builtin_edition("prompted"), load_suite("prompted")
    assert edition.weights == suite.overall
    for task in map(edition.task, edition.weights):
        if task.spec.same_items_as:
            twin = load_task(task.spec.same_items_as)
            assert twin.path in suite.tasks
            assert {s.row["id"] for s in task.stimuli} == {s.row["id"] for s in twin.stimuli}
