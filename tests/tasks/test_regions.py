"""Several scored regions in one formula, in a task file and in a SyntaxGym suite."""

import math

import pytest
from syntaxgym_suites import write_suite

from rejoinder.tasks import CAUSAL, TaskError, lint, load_task

TASK = """data: s.csv
item: id
text: '{{pre}} {{gap | optional}} {{post}}'
conditions: {c: '{{c}}'}
score: {slot: [gap, post]}
metrics:
  m: """
SHEET = "id,c,pre,gap,post\n1,full,She took,the cake,home\n1,bare,What she took,,home\n"


@pytest.fixture
def load(tmp_path):
    def loaded(task, sheet=SHEET):
        (tmp_path / "t.yaml").write_text(task)
        (tmp_path / "s.csv").write_text(sheet)
        return load_task(tmp_path / "t.yaml")

    return loaded


def asked(task):
    return [[text[slice(*span)] for text, span, *_ in task.kind.requests(s, CAUSAL)] for s in task.stimuli]


def test_each_region_is_a_stimulus_and_an_empty_one_asks_nothing(load):
    task = load(TASK + "{mean: full - bare}")
    assert [".".join(s.condition) for s in task.stimuli] == ["full.gap", "full.post", "bare.gap", "bare.post"]
    assert asked(task) == [["the cake"], ["home"], [], ["home"]]
    assert task.kind.record(None, [], CAUSAL) == {"score": 0, "tokens": 0}
    assert lint(task) == []


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        ("{mean: full.gap + 2 * bare.post}", -21),
        ("{mean: full - bare}", -2),
        ("{mean: full - bare, where: {region: post}}", 5),
        ("{mean: full - bare, average_over: region}", -1),
        ("{mean: gap - post, average_over: c}", 1),
        ("{holds: bare.gap > full.gap}", 1),
    ],
)
def test_a_formula_over_regions(load, metric, value):
    scores = [-7, -2, 0, -7]
    assert load(TASK + metric).summarize([{"score": s} for s in scores])["m"]["value"] == value


def test_a_breakdown_by_region(load):
    found = load(TASK + "{mean: full - bare, by: region}").summarize([{"score": s} for s in (-7, -2, 0, -7)])
    assert {region: cell["value"] for region, cell in found["m"]["by"]["region"].items()} == {"gap": -7, "post": 5}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[gap, post]", "gap", "optional: true"),
        ("[gap, post]", "[gap, Gap]", "listed twice"),
        ("[gap, post]", "[gap, id]", "is in no text"),
        ("[gap, post]", "[gap, post], per_token: true", "would add up its regions' means"),
        ("{slot: [gap, post]}", "{causal: {slot: [gap, post]}, masked: sentence_total}", "the same for causal"),
        ("{mean: full - bare}", "{top: 1}\ncorrect: {c: full}", "Choose its region"),
        ("full - bare", "full - bare, measure: length", "is of a whole text"),
        ("{c: '", "{region: '", "adds a factor 'region'"),
        ("{{gap | optional}} {{post}}'", "{{post}}'\nregions: {post: '{{gap | optional}} x'}", "overlap in item 1"),
    ],
)
def test_what_would_give_a_meaningless_number_is_refused(load, old, new, message):
    with pytest.raises(TaskError, match=message):
        load((TASK + "{mean: full - bare}").replace(old, new))


def test_regions_that_cannot_differ_are_warned_of(load):
    task = TASK.replace("{{post}}", "{{post}} {{c}}") + "{mean: full - bare}"
    (doubt,) = lint(load(task, "id,c,pre,gap,post\n1,full,She took,it,home\n1,bare,She took,it,home\n"))
    assert "differ only after the slot" in doubt


def test_a_suite_is_a_task(tmp_path):
    task = load_task(write_suite(tmp_path / "s.json", items=1))
    assert (task.name, task.headline, task.spec.metrics["accuracy"].chance) == ("garden_path", "accuracy", 0.5)
    assert [s.text for s in task.whole_texts] == ["As Ann called the nurse left", "As Ann called , the nurse left"]
    assert asked(task) == [["the nurse"], ["left"]] * 2


BITS = {"bare": [1, 0, 3, 4], "with-comma": [1, 2, 3.0005, 3.998]}


@pytest.mark.parametrize(
    ("formulas", "value"),
    [
        (["(4;%bare%) > (3;%bare%)"], 1),
        (["(1;%bare%) > (1;%with-comma%)"], 0),
        (["(1;%bare%) < (1;%with-comma%)"], 0),
        (["(3;%bare%) = (3;%with-comma%)"], 1),
        (["(4;%bare%) = (4;%with-comma%)"], 0),
        (["(3;%bare%) + 1000 = (3;%with-comma%) + 1000.009"], 1),
        (["(4;%bare%) > 3.9 & (4;%bare%) < 4.1"], 1),
        (["(2;%bare%) = 0"], 1),
        (["(*;%bare%) = 8"], 1),
        (["(4;%bare%) - (3;%bare%) - (1;%bare%) = 0"], 1),
        (["(4;%bare%) - [(3;%bare%) - (1;%bare%)] = 2"], 1),
        (["((1;%bare%)-(4;%bare%))>-3.5e0"], 1),
        (["(1;%bare%) > 0 | (1;%bare%) > 0 & (1;%bare%) < 0"], 0),
        (["(1;%bare%) < 0 & (1;%bare%) > 0 | (1;%bare%) > 0"], 1),
        (["(1;%bare%) > 0", "(1;%bare%) < 0"], 0),
    ],
)
def test_an_operator_means_what_it_does_in_syntaxgym(tmp_path, formulas, value):
    task = load_task(write_suite(tmp_path / "s.json", *formulas, items=1))
    bits = [BITS[s.condition[0]][int(s.condition[1][0]) - 1] for s in task.stimuli]
    found = task.summarize([{"score": -surprisal * math.log(2)} for surprisal in bits])
    assert found["accuracy"]["value"] == value
    if len(formulas) > 1:
        assert (found["prediction_1"]["value"], found["prediction_2"]["value"]) == (1, 0)


def test_chance_is_what_random_surprisals_earn(tmp_path):
    formulas = ["(3;%bare%) > (3;%with-comma%)", "(3;%bare%) > (4;%bare%)"]
    metrics = load_task(write_suite(tmp_path / "s.json", *formulas)).spec.metrics
    assert [metric.chance for metric in metrics.values()] == [0.33, 0.5, 0.5]


@pytest.mark.parametrize(
    ("formula", "meta", "message"),
    [
        ("(3;%bare%) > (3;%coma%)", {}, "no condition 'coma'"),
        ("(9;%bare%) > 1", {}, "region 9, which is not in"),
        ("(3;%bare%) + 1", {}, "needs a comparison"),
        ("1 < (3;%bare%) < 2", {}, "join two comparisons with &"),
        ("[(3;%bare%) > 1", {}, "ends too soon"),
        ("(3;%bare%) >= 1", {}, "'=' is out of place"),
        ("(3;%bare%) & (4;%bare%)", {}, "joins whole comparisons"),
        ("[" * 500, {}, "nested more than"),
        ("(3;%bare%) > 1", {"metric": "median"}, "its sum or its mean"),
        ("(2;%bare%) > 1", {"metric": "mean"}, "in no text|has no mean"),
    ],
)
def test_a_suite_that_cannot_be_scored_exactly_is_refused(tmp_path, formula, meta, message):
    with pytest.raises(TaskError, match=message):
        load_task(write_suite(tmp_path / "s.json", formula, **meta))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"region_number": 2', '"region_number": 3', "item 1, condition bare: the regions are"),
        ('"content": ""', '"text": ""', r"At items\.0\.conditions\.0\.regions\.1\.content"),
        ('"region_meta"', '"regions"', "At region_meta"),
        ('"item_number": 2', '"item_number": 1', "is also on"),
        ('"meta":', '"meta"', "line 2: not valid JSON"),
    ],
)
def test_a_damaged_suite_is_refused_at_its_place(tmp_path, old, new, message):
    path = write_suite(tmp_path / "s.json")
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(TaskError, match=message):
        load_task(path)


def test_a_task_file_extends_a_suite_in_another_folder(tmp_path, load):
    (tmp_path / "suites").mkdir()
    write_suite(tmp_path / "suites" / "s.json", items=1)
    task = load("extends: suites/s.json\nscore: {slot: [2_comma, 3_np_z, 4_verb_1]}")
    assert asked(task) == [[], ["the nurse"], ["left"], [","], ["the nurse"], ["left"]]


def test_a_task_file_in_json_is_no_suite(tmp_path):
    (tmp_path / "s.csv").write_text("item_number,a\n1,Hi.\n")
    keys = '"data": "s.csv", "where": {"item_number": "1"}, "text": "{{a}} {{b}}", "score": "sentence_total"'
    (tmp_path / "t.json").write_text(f'{{{keys}, "conditions": {{"b": ["x"]}}, "metrics": {{"m": {{"mean": "x"}}}}}}')
    assert load_task(tmp_path / "t.json").stimuli[0].text == "Hi. x"
