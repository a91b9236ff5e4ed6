"""`export --per rating` gives each answer once."""

import csv
import io

import pytest
from synthetic_runs import make_run

from rejoinder.leaderboard import read_run

TASK = "data: sheet.csv\nitem: id\nscore: sentence_total\n"
CORRELATION = "text: '{{words}}'\nmetrics: {fit: {compute: spearman}}\n"


@pytest.fixture
def export(cli, tmp_path):
    def exported(sheet, task, **run):
        (tmp_path / "sheet.csv").write_text(sheet)
        (tmp_path / "mine.yaml").write_text(TASK + task)
        folder = make_run(tmp_path / "run", tasks=[tmp_path / "mine.yaml"], **run)
        done = cli("export", folder, "--per", "rating")
        return list(csv.DictReader(io.StringIO(done.out))), done.err, read_run(folder).lines["mine"]

    return exported


@pytest.mark.parametrize("limit", [None, 2])
def test_a_row_for_each_rater_keeps_the_raters_own_columns(export, limit):
    answers = [(str(n), f"p{who}", str(1 + (n + who) % 5), str(100 * n + who)) for who in range(3) for n in range(4)]
    sheet = "id,who,answer,ms,words\n" + "".join(f"{','.join(row)},text {row[0]}\n" for row in answers)
    rows, err, lines = export(sheet, CORRELATION + "ratings: {columns: answer, rater: who}", limit=limit)
    scores = {line["item"]: line["score"] for line in lines}
    found = [(row["item"], row["rater"], f"{float(row['rating']):g}", row["data_ms"]) for row in rows]
    assert sorted(found) == sorted(answer for answer in answers if answer[0] in scores)
    assert all(float(row["score"]) == scores[row["item"]] for row in rows) and not err


def test_rating_columns_name_their_raters_despite_gaps(export):
    sheet = "id,words,Ann,Bo\n1,a b,good,bad\n2,c d,,good\n3,e f,bad,unsure\n"
    ratings = "ratings: {columns: [Ann, Bo], labels: {good: 1, bad: 0}, missing: unsure}"
    rows, _, _ = export(sheet, CORRELATION + ratings)
    found = [(row["item"], row["rater"], float(row["rating"])) for row in rows]
    assert found == [("1", "Ann", 1), ("1", "Bo", 0), ("2", "Bo", 1), ("3", "Ann", 0)]


def test_a_place_in_a_list_is_no_rater(export):
    rows, err, _ = export('id,words,all\n1,a b,"[1, 2]"\n2,c d,"[3, 4, 5]"\n', CORRELATION + "ratings: all")
    assert [(row["rater"], float(row["rating"])) for row in rows] == [("", rating) for rating in range(1, 6)]
    assert "does not say who" in err


def test_an_items_answer_is_not_repeated_for_its_conditions(export):
    sheet = "id,order,yes,no\n" + "".join(f"{n},{order},{n},2\n" for n in (1, 2, 3) for order in "ab")
    rows, _, lines = export(
        sheet,
        "text: '{{id}} {{order}} {{reply}}'\nconditions: {order: '{{order}}', reply: [sure, never]}\n"
        "ratings: {counts: {yes: 1, no: -1}}\nmetrics: {fit: {contrast: sure - never, average_over: order}}",
    )
    assert [float(row["rating"]) for row in rows if row["item"] == "3"] == [1, 1, 1, -1, -1]
    assert len(rows) == 3 + 4 + 5 and "data_order" not in rows[0]
    score = {".".join(line["conditions"].values()): line["score"] for line in lines if line["item"] == "1"}
    assert {name: float(rows[0][f"score_{name}"]) for name in score} == score
    expected = (score["a.sure"] + score["b.sure"] - score["a.never"] - score["b.never"]) / 2
    assert float(rows[0]["contrast_fit"]) == pytest.approx(expected)


def test_a_run_without_ratings_is_refused(export):
    task = "text: '{{id}} {{x}}'\nconditions: {x: [a, b]}\nmetrics: {effect: {holds: a > b}}"
    rows, err, _ = export("id,note\n1,c\n2,d\n", task)
    assert not rows and "has `ratings`" in err


def test_published_answers_have_no_rater(cli, published_data, tmp_path):
    run = make_run(tmp_path, tasks=["indirect_answers_iqap"], limit=4)
    rows = list(csv.DictReader(io.StringIO(cli("export", run, "--per", "rating").out)))
    assert [row["rater"] for row in rows] == [""] * 4 * 30
