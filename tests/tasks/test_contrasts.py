"""Contrasts against people's ratings, and the ways of writing those ratings."""

import numpy as np
import pytest
from scipy import stats

from rejoinder import Request
from rejoinder.tasks import MODEL_KINDS, TaskError, load_task

TASK = """data: s.csv
item: id
text: '{{order}} {{w}} {{verb}}'
conditions: {order: [first, second], verb: [is, are]}
score: sentence_total
ratings: x
metrics:
  m: {contrast: is - are, average_over: order}
"""
SHEET = "id,w,x\n" + "".join(f"{n},w{n},{n * 7 % 10}\n" for n in range(10))


@pytest.fixture
def load(tmp_path):
    def loaded(task=TASK, sheet=SHEET):
        (tmp_path / "t.yaml").write_text(task)
        (tmp_path / "s.csv").write_text(sheet)
        return load_task(tmp_path / "t.yaml")

    return loaded


def test_a_contrast_averaged_over_a_factor(load):
    scores = np.random.RandomState(0).normal(size=(10, 2, 2))
    task = load(TASK + "  one: {contrast: first.is - first.are, blind: m}\n  mean: {mean: is, average_over: order}")
    found = task.summarize([{"score": score} for score in scores.flat])
    ratings = [n * 7 % 10 for n in range(10)]
    expected = stats.spearmanr((scores[:, :, 0] - scores[:, :, 1]).mean(1), ratings)
    assert (found["m"]["value"], found["m"]["n"]) == pytest.approx((expected[0], 10))
    contrasts, r = (scores[:, :, 0] - scores[:, :, 1]).mean(1), expected[0]
    without = [stats.spearmanr(np.delete(contrasts, item), np.delete(ratings, item))[0] for item in range(10)]
    t = np.arctanh(r) * (1 - r**2) / np.sqrt(9 * np.var(without))
    assert found["m"]["p"] == pytest.approx(2 * stats.t.sf(abs(t), 9))
    assert found["one"]["value"] == pytest.approx(stats.spearmanr(scores[:, 0, 0] - scores[:, 0, 1], ratings)[0])
    assert (found["one"]["blind"], found["mean"]["value"]) == pytest.approx((expected[0], scores[:, :, 0].mean()))


def test_equal_contrasts_have_no_order_whatever_the_rounding(load):
    scores = [round(-n * 1.1 - (0.3 if verb else 0), 8) for n in range(10) for _ in range(2) for verb in range(2)]
    assert load().summarize([{"score": score} for score in scores])["m"]["value"] is None


def test_the_ceiling_counts_an_item_once(load):
    sheet = "id,w,x\n" + "".join(f'{n},w{n},"[{n}, {n + n % 3}, {n + 1}, {n}]"\n' for n in range(10))
    assert load(TASK + "  c: {compute: ceiling}", sheet).metrics["c"].statistic([]).n == 10


@pytest.mark.parametrize(
    ("ratings", "columns", "cells"),
    [
        ("{counts: {up: 2, down: -1}}", "up,down", "2,1"),
        ("{columns: [a, b, c, d], labels: {Sure: 2, No way: -1}, missing: pass}", "a,b,c,d", "sure,SURE,no way,Pass"),
        ("{columns: a, labels: {Sure: 2, No way: -1}}", "a", "\"['Sure', 'Sure', 'No way']\""),
        ("{columns: [a, b, c, d], missing: N/A (unclear)}", "a,b,c,d", "2,N/A (unclear),2,-1"),
    ],
)
def test_ratings_as_counts_and_labels(load, ratings, columns, cells):
    task = load(TASK.replace("ratings: x", f"ratings: {ratings}"), f"id,w,{columns}\n1,w,{cells}\n")
    assert task.stimuli[0].ratings == (2, 2, -1)


def test_rows_and_items_that_are_left_out(load):
    sheet = 'id,w,x,keep\n1,a,"[1, 2]",TRUE\n2,b,3,1\n3,c,"[1, 2]",0\n4,d,,1\n'
    task = load(TASK.replace("ratings: x", "ratings: {columns: x, fewest: 2}\nwhere: {keep: true}"), sheet)
    assert {stimulus.item for stimulus in task.stimuli} == {"1"}


def test_a_cell_from_another_item_whatever_the_order_of_the_rows(load):
    header, *rows = SHEET.splitlines(keepends=True)
    task = TASK.replace("{{w}}", "{{w}} {{w | from_another_item}}")
    texts, again = ({s.text for s in load(task, "".join([header, *own])).stimuli} for own in (rows, rows[::-1]))
    borrowed = dict(text.split()[1:3] for text in texts)
    assert texts == again and sorted(borrowed) == sorted(borrowed.values())
    assert all(own != other for own, other in borrowed.items())


@pytest.mark.parametrize(("cell", "text"), [("It's fine.", "it's fine."), ("I'm in.", "I'm in."), ("If so.", "if so.")])
def test_uncapitalize(load, cell, text):
    task = load(TASK.replace("{{w}}", "{{w | uncapitalize}}"), f"id,w,x\n1,{cell},1\n")
    assert task.stimuli[0].text == f"first {text} is"


def test_an_optional_slot_that_is_absent_scores_zero(load):
    task = load(
        "data: s.csv\ntext: '{{w}}{{more}}'\nregions: {last: too}\nconditions: {more: {long: ' {{last}}', short: ''}}\n"
        "score: {slot: last, optional: true}\nmetrics: {m: {mean: long - short}}"
    )
    model = MODEL_KINDS["masked"]
    assert [task.kind.requests(stimulus, model) for stimulus in task.stimuli[:2]] == [
        (Request("w0 too", (3, 6), start_token="auto"),),
        (),
    ]
    assert task.kind.record(None, [], model) == {"score": 0, "tokens": 0}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("average_over: order", "average_over: ordr", "line 8: there is no factor 'ordr'. Did you mean 'order'?"),
        ("is - are,", "first.is - first.are,", "there is no condition 'first.is'. Conditions are written verb."),
        ("order}\n", "order, blind: nothing}\n", "line 8: `blind` names another metric."),
        ("order}\n", "order}\n  s: {compute: spearman}\n", "line 9: each item has one rating here."),
        ("contrast:", "mean:", "line 6: a rating belongs to one text"),
        ("ratings: x", "ratings: {columns: w, labels: {w0: 1}}", "row 3: 'w1' is in neither `labels` nor `missing`"),
        ("ratings: x", "ratings: {counts: {x: 1}, columns: x}", "give exactly one of columns, counts"),
        ("ratings: x", "ratings: {columns: x, fewest: 2}", "no item has 2 ratings"),
        ("item: id", "item: id\nwhere: {w: w77}", "line 3: there is no row whose w is 'w77'"),
        ("{{verb}}", "{{verb | from_another_item}}", "goes with a column"),
    ],
)
def test_mistakes(load, old, new, cause):
    with pytest.raises(TaskError) as raised:
        load(TASK.replace(old, new))
    assert cause in str(raised.value)


def test_a_contrast_needs_one_rating_for_an_item(load):
    task = "data: s.csv\nitem: id\ntext: '{{w}}'\nconditions: {w: '{{w}}'}\nscore: sentence_total\nratings: x\n"
    with pytest.raises(TaskError, match="the rows of item 1 differ"):
        load(task + "metrics: {m: {contrast: a - b}}", "id,w,x\n1,a,1\n1,b,2\n")
