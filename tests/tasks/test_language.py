"""What task files mean, and that files as people re-save them mean the same."""

import csv
import io
import json

import numpy as np
import openpyxl
import pytest

from rejoinder import Request, Score
from rejoinder.tasks import MODEL_KINDS, Stimulus, TaskError, TaskSpec, lint, load_task
from rejoinder.tasks.kinds import kind_of_task
from rejoinder.tasks.stimuli import dialogues


@pytest.fixture
def load(tmp_path):
    def save_and_load(task, sheet, name="items.csv", task_name="task.yaml"):
        (tmp_path / name).write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
        (tmp_path / task_name).write_bytes(task.replace("items.csv", name).encode())
        return load_task(tmp_path / task_name)

    return save_and_load


def sentence(text, score="{slot: aux}", more=""):
    conditions = "conditions: {aux: [did, is]}\nmetrics: {m: {holds: did > is}}"
    return f"data: items.csv\ntext: {json.dumps(text)}\nscore: {score}\n{conditions}\n{more}"


def scores(*values):
    return [{"score": value} for value in values]


@pytest.mark.parametrize("cell", ["{{other}}", "{{aux}}", "{% for x in y %}", "{other}", "No", "NA", "None", "007"])
def test_a_cell_is_never_a_template(load, cell):
    task = load(sentence("{{cell}} {{aux}}"), f"cell,other\n{cell},secret\n")
    assert [stimulus.text for stimulus in task.stimuli] == [f"{cell} did", f"{cell} is"]


def test_a_slot_is_a_position(load):
    task = load(sentence("{{all | upper}} not.", more="regions: {all: '{{vp}}, he {{aux}}'}"), "vp\nWho did groß\n")
    assert task.kind.requests(task.stimuli[0], MODEL_KINDS["masked"]) == (
        Request("WHO DID GROSS, HE DID not.", (18, 21), start_token="auto"),
    )


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("He X {{aux}}.", "He did."),
        ("X He {{aux}}.", "He did."),
        ("He {{aux}} X.", "He did."),
        ("He {{aux}} X", "He did"),
        ('"X He {{aux}} X" (X so X)', '"He did" (so)'),
        ('"Hi"X he {{aux}}', '"Hi" he did'),
    ],
)
def test_an_empty_field_takes_one_space(load, template, text):
    stimulus = load(sentence(template.replace("X", "{{x | optional}}")), "id,x\n1,\n").stimuli[0]
    assert stimulus.text == text
    assert text[slice(*stimulus.spans["aux"])] == "did"


def record(score, *logprobs, **keys):
    kind = kind_of_task(TaskSpec(score=score, **keys))
    return kind.record(
        Stimulus("1", (), "1", "", (), {}, (), {}, "1", "1"),
        [Score(own, []) for own in logprobs],
        MODEL_KINDS["causal"],
    )


def test_response_measures():
    found = record("relative", [-1.0, -3.0, -2.0], [-4.0, -5.0], context="{{a}}", response="{{b}}")
    expected = {"total": 6, "mean": 2, "max": 3, "var": 2.5, "relative": -2.5, "relative_total": -3}
    assert found == expected | {"score": 2.5, "tokens": 3}
    assert record({"slot": "x"}, [-1.0, -3.0], text="{{x}}")["score"] == -4
    assert record({"slot": "x", "per_token": True}, [-1.0, -3.0], text="{{x}}")["score"] == -2


def test_extends_merges_by_name_and_keeps_the_base_s_paths(load, tmp_path):
    load(sentence("{{x}} {{aux}}", more="version: 3\ncitation: Base"), "x\nHe\n")
    (tmp_path / "sub").mkdir()
    (child := tmp_path / "sub" / "my task (1).yaml").write_text(
        "extends: ..\\task.yaml\nmetrics: {m: ~, other: {mean: did - is}}\n"
    )
    task = load_task(child)
    assert (task.name, task.spec.version, task.spec.citation) == ("my_task_1_", 1, "Base")
    assert {name: metric["value"] for name, metric in task.summarize(scores(3, 1)).items()} == {"other": 2}


def test_a_hub_folder_is_beside_the_task_file_and_may_have_unused_nested_columns(load, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    (tmp_path / "set").mkdir()
    task = sentence("{{x}} {{aux}}").replace("items.csv", "{hub: set}")
    assert load(task, '{"x": "He", "extra": {"a": 1}}', "set/test.jsonl").stimuli[0].text == "He did"
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TaskError, match="relative to the task file"):
        load(task, "", task_name="set/task.yaml")


REPLY = "data: items.csv\nresponse: '{{reply}}'\nnegatives: {given: Never.}\nmetrics: {m: {top: 1}}\n"


@pytest.mark.parametrize(("context", "cell"), [("turns | optional", ""), ("turns | list", "[]")])
def test_an_empty_context_is_refused_where_it_would_score_zero(load, context, cell):
    task, sheet = f"{REPLY}context: '{{{{{context}}}}}'\n", f"turns,reply\n{cell},Yes.\n"
    assert load(task + "score: total", sheet).stimuli[0].context == ()
    with pytest.raises(TaskError, match="row 2: the context of item 1 is empty"):
        load(task + "score: relative", sheet)


def test_a_list_of_turns(load):
    sheet = "turns,reply\n\"['A.', 'B.', 'C.']\",Yes.\n"
    task = REPLY + "score: total\ncontext_turns: 2\ncontext: "
    assert load(task + "'{{turns | list}}'", sheet).stimuli[0].context == ("B.", "C.")
    for wrong, cause in [("'{{turns}}'", "holds a list"), ("turns", "write '{{turns}}'")]:
        with pytest.raises(TaskError, match=cause):
            load(task + wrong, sheet)


def test_negatives_are_not_pooled_across_conditions(load):
    task = REPLY + "score: total\ncontext: '{{cue}}'\nconditions: {cue: [Well, So]}\n"
    with pytest.raises(TaskError, match="Pick one with `where`"):
        load(task, "reply\nYes.\n")
    narrowed = load(task.replace("top: 1", "top: 1, where: {cue: so}"), "reply\nYes.\n")
    assert narrowed.summarize(scores(0, 9, 2, 1))["m"]["value"] == 1


def test_dialogues_cluster_by_conversation_unasked(load):
    lines = "".join(f"{name},{'AB'[turn % 2]},{name} {turn}\n" for name in "xyz" for turn in range(6))
    task = "data: items.csv\ndialogues: {}\ncontext: '{{context}}'\nresponse: '{{response}}'\nscore: total\n"
    task += "metrics: {m: {top: 1}}\nnegatives: {sample: 6}"
    stimuli = load(task, "conversation,speaker,text\n" + lines).stimuli
    assert (stimuli[0].item, stimuli[0].context, stimuli[0].text) == ("x_3", ("x 0", "x 1", "x 2"), "x 3")
    assert all((s.text[0] == s.cluster) == (s.condition == ("true",)) for s in stimuli)
    with pytest.raises(TaskError, match=r"line 7: .*offer 6"):
        load(task.replace("6", "7"), "conversation,speaker,text\n" + lines)


def test_rare_negatives_are_found_among_many_equal_responses():
    names = [str(number) for number in range(300)]
    responses = ["yes"] * 298 + ["no", "maybe"]
    found = dialogues.sample_negatives(names, names, responses, 2, seed=0)
    assert all({own, *others} == {"yes", "no", "maybe"} for own, others in zip(responses, found, strict=True))


def test_a_correct_answer_must_be_on_offer(load):
    task = sentence("He {{aux}}", more="correct: {aux: ['{{a}}', '{{b}}']}").replace("holds: did > is", "top: 1")
    with pytest.raises(TaskError, match="'can' is correct in item 1"):
        load(task, "a,b\ndid,can\n")


def test_a_repeated_row_counts_once(load):
    task = sentence("{{x}} {{aux}}")
    with pytest.warns(UserWarning, match="row 3 repeats row 2"):
        repeated = load(task, "x\nHe\nHe\nShe\n")
    assert repeated.hash == load(task, "x\nHe\nShe\n").hash


RATED = "data: items.csv\ntext: '{{text}}'\nscore: sentence_mean\nmetrics: {r: {compute: spearman}}\n"
LONG = "id,text,who,rating\n1,A b,p,1\n1,A b,q,2\n2,C d,p,5\n2,C d,q,NA\n"


@pytest.mark.parametrize(
    ("ratings", "sheet"),
    [
        ("ratings: rating", 'text,rating\nA b,"[1, 2]"\nC d,5\n'),
        ("ratings: [p, q]", "text,p,q\nA b,1,2\nC d,5,\n"),
        ("item: id\nratings: {columns: rating, rater: who}", LONG),
    ],
)
def test_three_layouts_of_ratings(load, ratings, sheet):
    assert [(s.text, s.ratings) for s in load(RATED + ratings, sheet).stimuli] == [("A b", (1, 2)), ("C d", (5,))]


@pytest.mark.parametrize(
    ("ratings", "sheet", "cause"),
    [
        ("ratings: rating", LONG, "row 3: the same text is on row 2"),
        ("item: id\nratings: rating", LONG, "set `rater`"),
        ("item: id\nratings: {columns: rating, rater: who}", LONG + "1,A b,q,2\n", "q has already rated"),
        ("ratings: {columns: rating, scale: [1, 5]}", "text,rating\nA b,99\n", "outside the scale"),
        ("ratings: [rating, Rating]", LONG, "listed twice"),
    ],
)
def test_ratings_that_would_mislead(load, ratings, sheet, cause):
    with pytest.raises(TaskError, match=cause):
        load(RATED + ratings, sheet)


@pytest.mark.parametrize(
    ("metric", "cause"),
    [("ceiling", "single ratings"), ("spearman, per_item: true", "several texts"), ("f1", "correct and wrong")],
)
def test_a_metric_that_no_model_could_change(load, metric, cause):
    with pytest.raises(TaskError, match=cause):
        load(RATED.replace("spearman", metric) + "ratings: n\ncorrect: {n: 1}", "text,n\nA b,1\nC d,1\n")


STUDY = """\
data: items.csv
item: item id
conditions:
  option: '{{option}}'
text: '{{sentence}}'
correct: {right: true}
ratings: rating
score: sentence_mean
metrics:
  best: {top: 1, by: option_list}
  first: {holds: "'1' > '2'"}
"""
ROWS = [
    ["item_id", "option", "option_list", "right", "sentence", "rating"],
    [1, 1, 1, True, 'Zoë said, "No; never."', 4.5],
    [1, 2, 1, False, "No", 2],
    [2, 1, 2, False, "None", 1.5],
    [2, 2, 2, True, "007", 3],
]


def as_csv(cell=str, rows=ROWS, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([map(cell, row) for row in rows])
    return text.getvalue()


def as_xlsx():
    book = openpyxl.Workbook()
    for row in [["Study 1"], [], *ROWS]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def german(cell):
    return {"True": "WAHR", "False": "FALSCH", "4.5": "4,5", "1.5": "1,5"}.get(str(cell), cell)


SHEETS = {
    "german.csv": as_csv(german, delimiter=";"),
    "excel.csv": "\ufeff" + as_csv(lambda cell: str(cell).upper() if isinstance(cell, bool) else cell),
    "floats.csv": as_csv(lambda cell: cell if isinstance(cell, str) else float(cell)),
    "mixed.csv": as_csv(rows=[*ROWS[:2], ["1.0", "2.0", "1.0", "0", *ROWS[2][4:]], ROWS[3], [2, 2, 2, 1, "007", 3]]),
    "titled.csv": as_csv(rows=[["Study 1"], [], [f" {n.upper().replace('_', ' ')}" for n in ROWS[0]], [], *ROWS[1:]]),
    "tabs.tsv": as_csv(delimiter="\t", lineterminator="\r"),
    "book.xlsx": as_xlsx(),
    "lines.jsonl": "\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:]),
}
TASK_FILES = {
    "windows": "\ufeff" + STUDY.replace("\n", "\r\n"),
    "old mac": STUDY.replace("\n", "\r"),
    "padded": "---\n\n" + STUDY.replace("\n", "  # note\n\n") + "...\n",
    "wider indent": STUDY.replace("\n  ", "\n    "),
    "other quotes": STUDY.replace("'{{sentence}}'", '"{{ Sentence }}"').replace("true", "TRUE"),
    "block": STUDY.replace("'{{sentence}}'", "|\n  {{sentence}}"),
}


def outcome(task):
    return [(s.item, s.condition, s.text, s.ratings) for s in task.stimuli], task.summarize(scores(2, 1, 2, 1))


@pytest.mark.parametrize("name", SHEETS)
def test_a_re_saved_sheet_gives_the_clean_result(load, name):
    clean, saved = load(STUDY, as_csv()), load(STUDY, SHEETS[name], name)
    assert outcome(saved) == outcome(clean)
    assert saved.hash == clean.hash
    assert {label: m["value"] for label, m in outcome(saved)[1]["best"]["by"]["option_list"].items()} == {
        "1": 1,
        "2": 0,
    }


@pytest.mark.parametrize("name", TASK_FILES)
def test_a_re_saved_task_file_gives_the_clean_result(load, name):
    assert outcome(load(TASK_FILES[name], as_csv())) == outcome(load(STUDY, as_csv()))


def test_the_hash_covers_which_candidate_is_correct(load):
    flipped = as_csv(lambda cell: not cell if isinstance(cell, bool) else cell)
    assert load(STUDY, flipped).hash != load(STUDY, as_csv()).hash == load(STUDY + "description: New", as_csv()).hash


@pytest.mark.parametrize(
    ("cell", "doubt"),
    [
        ("It\u2019s", "curly"),
        ("a\xa0b", "non-breaking"),
        ("a  b", "two spaces"),
        ("a\u200bb", "invisible"),
        ("Zoe\u0308", "separate characters"),
        ("Zo\u00c3\u00ab", "garbled"),
        ("NA", "NA, NaN or null"),
        ('"a\nb"', "line break"),
        ("Zoë's", "repeat another's text"),
    ],
)
def test_lint_names_the_doubt_and_the_item(load, cell, doubt):
    (found,) = lint(load(sentence("{{x}} {{aux}}"), f"id,x\n1,Zoë's\n2,{cell}\n"))
    assert doubt in found
    assert "item 2" in found


@pytest.mark.parametrize(
    ("task", "doubt"),
    [
        (sentence("{{x}} {{aux}}").replace("[did, is]", "{did: '{{y}}', is: is}"), "identical text"),
        (sentence("{{aux}} {{x}}", "sentence_total", "start_token: if_needed"), "the first word differs"),
        (sentence("{{x}} {{aux}}").replace("m: {holds: did > is", "ceiling: {human: celing, holds: did > is"), "mean"),
        (sentence("So {{x}} {{aux}}", "{slot: x}"), "differ only after the slot"),
        (sentence("{{y}} {{x}} {{aux}}", more="regions: {y: So}"), "column of that name is not used"),
    ],
)
def test_lint_of_the_design(load, task, doubt):
    (found,) = lint(load(task, "x,y\nhe,is\n"))
    assert doubt in found


RESPONSE = """
data: items.csv
context: '{{context | list}}'
response: '{{reply}}'
score: total
negatives: {given: [Blue.]}
metrics: {m: {top: 1}}
"""


def test_a_list_as_numpy_writes_it_keeps_its_members(load):
    turns = ("Hi there.", "It's 'late' now.", 'Say "when"', "How are you, after all these very many years away?")
    sheet = io.StringIO()
    csv.writer(sheet).writerows([("context", "reply"), (np.array(turns, dtype=object), "Fine.")])
    assert load(RESPONSE, sheet.getvalue()).stimuli[0].context == turns
    with pytest.raises(TaskError, match="holds a list"):
        load(RESPONSE.replace(" | list", ""), sheet.getvalue())


def test_a_contrast_in_the_first_word_can_be_a_response_to_nothing(load):
    task = load(RESPONSE.replace("'{{context | list}}'", "''"), "reply\nThese dogs bark.\n")
    assert task.kind.requests(task.stimuli[0], MODEL_KINDS["causal"])[0][:3] == ("These dogs bark.", None, ())


@pytest.mark.parametrize("error", ["#NAME?", "#WERT!", "Err:510"])
def test_a_spreadsheet_error_in_a_transcript_is_refused(load, error):
    task = RESPONSE.replace(" | list", "").replace("reply", "response") + "dialogues: {context_turns: 1}"
    with pytest.raises(TaskError, match=r"row 3.*spreadsheet error"):
        load(task, f"conversation,speaker,text\n1,A,Well\n1,A,{error}\n1,B,Yes\n")


def test_a_condition_that_reads_as_a_calculation_needs_quotes(load):
    task = sentence("{{x}} {{aux}}").replace("[did, is]", "[did, is, did-is]")
    with pytest.raises(TaskError, match="a condition and a calculation"):
        load(task.replace("did > is", "did-is > is"), "x\nhe\n")
    for formula, share in (("\"'did-is' > is\"", 1), ("did - is > is", 0)):
        assert load(task.replace("did > is", formula), "x\nhe\n").summarize(scores(1, 2, 3))["m"]["value"] == share
