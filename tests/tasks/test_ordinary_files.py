"""Files as their authors publish them, and the keys that read them."""

import json
import pickle

import pytest

from rejoinder.tasks import TaskError, lint, load_task

SCORED = "text: '{{text}}'\nscore: sentence_total\n"
RATED = SCORED + "metrics: {r: {compute: spearman}}\n"
PAIRS = """text: '{{s}}'
conditions: {s: {a: '{{good}}', b: '{{bad}}'}}
score: sentence_total
metrics: {m: {holds: a > b}}
"""


@pytest.fixture
def load(tmp_path):
    def loaded(task, files):
        for name, content in {"t.yaml": task, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content, encoding="utf-8")
        return load_task(tmp_path / "t.yaml")

    return loaded


def rated(task):
    return {stimulus.text: stimulus.ratings for stimulus in task.stimuli}


FOLDER = {
    "d/b.jsonl": '{"good": "Owls hoot.", "bad": "Owls hoots.", "prefix": "Owls"}',
    "d/a.csv": "bad,good\nCats purrs.,Cats purr.\n",
    "d/README.md": "About.",
    "d/._a.csv": "\0",
}


@pytest.mark.parametrize("data", ["d", "d/", "'d/?.*'", "'**/*'", "[d/a.csv, d/b.jsonl]", "{source: [d, d/a.csv]}"])
def test_several_files_make_one_table(load, data):
    task = load(f"data: {data}\n{PAIRS}", FOLDER)
    found = [(s.text, s.row["prefix"], s.row["source_file"]) for s in task.stimuli[::2]]
    assert found == [("Cats purr.", "", "a.csv"), ("Owls hoot.", "Owls", "b.jsonl")]
    assert list(task.data_hashes) == ["a.csv", "b.jsonl"]
    assert type(task.spec).model_validate(task.spec.resolved()) == task.spec
    assert pickle.loads(pickle.dumps(task.stimuli)) == task.stimuli


@pytest.mark.parametrize(
    ("data", "more", "message"),
    [
        ("d", {"d/c.csv": "good,bad\nx,y\nz,\n"}, "c.csv, row 3: 'bad' is empty"),
        ("d", {"d/notes.txt": "Notes\nSee the paper.\n"}, "notes.txt has none of the columns.*pattern"),
        ("d", {"d/c.csv": "good;bad\nx;y\n"}, "Set `decimal`"),
        ("d/*.tsv", {}, "no data file matches"),
        ("[d/a.csv, d/z.csv]", {}, "there is no file"),
        ("e", {"e/f/a.csv": "x"}, "has no data files"),
    ],
)
def test_a_mistake_among_several_files(load, data, more, message):
    with pytest.raises(TaskError, match=message):
        load(f"data: {data}\n{PAIRS}", FOLDER | more)


def test_a_file_that_is_left_out_is_named(load):
    with pytest.warns(UserWarning, match="c.pdf is left out"):
        load(f"data: d\n{PAIRS}", FOLDER | {"d/c.pdf": ""})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.csv", "note,text,Note,x\na,Hi.,b,3\n"),
        ("s.jsonl", '{"note": "a", "text": "Hi.", "note": "b", "x": 3}'),
    ],
)
def test_a_repeated_column_matters_only_if_it_is_used(load, name, content):
    task = f"data: {name}\nratings: x\n{RATED}"
    assert rated(load(task, {name: content})) == {"Hi.": (3,)}
    with pytest.raises(TaskError, match="have the same name"):
        load(task + "cluster: note", {})


@pytest.mark.parametrize(
    ("cell", "keys", "ratings"),
    [
        ('"2, 3, -1"', "separator: ','", (2, 3, -1)),
        ("2 3  4.5", "separator: ' '", (2, 3, 4.5)),
        ("2|N/A (unclear)|3", "separator: '|', missing: N/A (unclear)", (2, 3)),
        ("Yes#No#Yes", "separator: '#', labels: {yes: 1, no: 0}", (1, 0, 1)),
    ],
)
def test_a_list_of_ratings_without_brackets(load, cell, keys, ratings):
    files = {"s.csv": f"text,x\nHi.,{cell}\n"}
    assert rated(load(f"data: s.csv\nratings: {{columns: x, {keys}}}\n{RATED}", files)) == {"Hi.": ratings}
    with pytest.raises(TaskError, match=r"`separator`.*`missing`.*`labels`"):
        load(f"data: s.csv\nratings: x\n{RATED}", files)


@pytest.mark.parametrize(
    ("cell", "keys", "ratings"),
    [
        ("99.0", "missing: 99", (3,)),
        ("99", "missing: 99.0", (3,)),
        ('"-9,000"', "missing: -9", (3,)),
        ("[4.0; 99.0]", "missing: 99", (4, 3)),
        ("[ 4. 99.]", "missing: 99", (4, 3)),
        ("99.5", "missing: 99", (99.5, 3)),
        ("2.0", "labels: {2: 0, 3: 1}", (0, 1)),
        ("no idea", "missing: not a number", (3,)),
        ("[skipped]", "missing: not a number", (3,)),
        ('''"[4, 'N/A (turn 2; odd)', 99]"''', "missing: [Not a number, 99]", (4, 3)),
        ("4|?|[5]|x", "missing: [not a number, '[5]'], separator: '|'", (4, 3)),
    ],
)
def test_answers_that_are_no_rating(load, cell, keys, ratings):
    task = f"data: s.csv\nratings: {{columns: [x, y], {keys}}}\n{RATED}"
    assert rated(load(task, {"s.csv": f"text,x,y\nHi.,{cell},3\n"})) == {"Hi.": ratings}


@pytest.mark.parametrize("cell", ["7 (very natural)", "Very natural (7)", "Natural: 7", "1 200"])
def test_a_rating_with_words_around_it_is_not_dropped(load, cell):
    task = f"data: s.csv\nratings: {{columns: [x, y], missing: not a number}}\n{RATED}"
    with pytest.raises(TaskError, match="is not a number"):
        load(task, {"s.csv": f"text,x,y\nHi.,{cell},3\n"})


def test_several_columns_name_an_item(load):
    rows = '1,1,A.,a.\n1.0,2,B.,b.\n2,1,C.,c.\n"x, y",z,D.,d.\nx,"y, z",E.,e.\n'
    task = load(f"data: s.csv\nitem: [list, n]\ncluster: [list]\n{PAIRS}", {"s.csv": f"list,n,good,bad\n{rows}"})
    assert [(s.item, s.cluster) for s in task.stimuli[:6:2]] == [("1, 1", "1"), ("1, 2", "1"), ("2, 1", "2")]
    assert task.item_count == 5


@pytest.mark.parametrize(
    ("path", "ratings"), [("votes.all", (1, 2)), ("by.n", (4, 5)), ("by.1.n", (5,)), ("a.b", (7,))]
)
def test_a_dotted_path(load, path, ratings):
    row = {"text": "Hi.", "Votes": {"All": [1, 2]}, "by": [{"n": 4}, {"n": 5}, {}], "a.b": 7, "a": {"b": 8}}
    files = {"s.json": json.dumps([row])}
    assert rated(load(f"data: s.json\nratings: {path}\n{RATED}", files)) == {"Hi.": ratings}
    with pytest.raises(TaskError, match="with dots"):
        load(f"data: s.json\nratings: votes\n{RATED}", files)


def test_a_file_with_no_header_and_no_ids(load):
    files = {"s.tsv": "True\tSie, ja, geht\nFalse\tSie, ja, gehen\nTrue\tEr, ja, isst\nFalse\tEr, ja, essen\n"}
    task = "text: '{{2}}'\nscore: sentence_total\ncorrect: {1: true}\nmetrics: {m: {top: 1}}\n"
    with pytest.raises(TaskError, match="`header_row: 0`"):
        load(task + "data: s.tsv", files)
    with pytest.raises(TaskError, match="`rows_per_item`"):
        load(task + "data: {source: s.tsv, header_row: 0}", files)
    task += "item: item_number\nconditions: {c: '{{1}}'}\ndata: {source: s.tsv, header_row: 0, rows_per_item: 2}"
    found = [(s.item, s.text) for s in load(task, files).stimuli]
    assert found == [("1", "Sie, ja, geht"), ("1", "Sie, ja, gehen"), ("2", "Er, ja, isst"), ("2", "Er, ja, essen")]
    with pytest.raises(TaskError, match="4 rows, which do not make whole items of 3"):
        load(task.replace("item: 2", "item: 3"), files)


def test_a_headerless_row_that_spells_the_columns_is_kept(load):
    task = "data: {source: s.csv, header_row: 0}\nratings: 2\n" + RATED.replace("{{text}}", "{{1}}")
    assert rated(load(task, {"s.csv": "1,2\n3,4\n"})) == {"1": (2,), "3": (4,)}


def test_recoded_labels(load):
    files = {"s.csv": "q,gold\nComing?,No.\nHungry?,yes. very.\n"}
    task = """data: s.csv
text: '{{q}} {{a}}'
conditions: {a: [yes, no]}
score: {slot: a}
correct: {a: '{{gold}}'}
metrics: {m: {top: 1}}
"""
    with pytest.raises(TaskError, match="`recode`"):
        load(task, files)
    with pytest.warns(UserWarning, match="`recode` names 'Maybe'"):
        loaded = load(task + "recode: {gold: {No.: no, Yes. Very.: yes, Maybe: no}}", files)
    assert loaded.metrics["m"].correct == [False, True, True, False]


JOINED = f"""data: s.csv
join: {{source: a.csv, on: {{id: number}}}}
item: id
ratings: {{columns: x, rater: who}}
{RATED}"""
ITEMS = "id,text,kind\n1,Hi.,test\n2,Bye.,test\n"
ANSWERS = "who;number;x;passed\nann;1.0;4,5;yes\nbo;1;3;no\nann;2;1;yes\n"


def test_a_join_to_peoples_answers(load):
    task = load(JOINED, {"s.csv": ITEMS, "a.csv": ANSWERS})
    assert rated(task) == {"Hi.": (4.5, 3), "Bye.": (1,)}
    assert list(task.data_hashes) == ["s.csv", "join/a.csv"]
    filtered = load(JOINED + "where: {kind: test, passed: yes}", {"s.csv": ITEMS + "3,Oh.,practice\n"})
    assert rated(filtered) == {"Hi.": (4.5,), "Bye.": (1,)}
    with pytest.warns(UserWarning, match="a.csv, row 5 matches no row of s.csv"):
        load(JOINED, {"s.csv": ITEMS, "a.csv": ANSWERS + "bo;9;1;no\n"})


def test_a_join_to_a_file_for_each_rater(load):
    task = JOINED.replace("a.csv", "people").replace("who", "source_file")
    files = {"s.csv": ITEMS, "people/ann.csv": "number,x\n1,5\n2,2\n", "people/bo.csv": "number,x\n2,1\n"}
    assert rated(load(task, files)) == {"Hi.": (5,), "Bye.": (2, 1)}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"s.csv": ITEMS + "3,Oh.,test\n"}, "s.csv, row 4: no row of a.csv matches it, with number '3'"),
        ({"a.csv": ANSWERS.replace("passed", "text")}, "the two differ in 'text'"),
        ({"a.csv": ANSWERS.replace(";3;", ";three;")}, "s.csv, row 2 with a.csv, row 3, column 'x'"),
        ({"a.csv": ANSWERS.replace("number", "id")}, "column of a.csv named 'number'"),
        ({"a.csv": ANSWERS + "ann;1;2;yes\n"}, "ann has already rated item 1"),
    ],
)
def test_a_join_that_would_lose_or_confuse_rows(load, files, message):
    with pytest.raises(TaskError, match=message):
        load(JOINED, {"s.csv": ITEMS, "a.csv": ANSWERS} | files)


def test_a_join_that_is_too_large_is_blamed_and_not_its_files(load):
    files = {"s.csv": "id,text\n" + "1,Hi.\n" * 1_001, "a.csv": "who,number,x\n" + "ann,1,5\n" * 1_000}
    with pytest.raises(TaskError, match=r"line 2: the join makes 1,001,000 rows.*row 2 alone matches 1,000 rows"):
        load(JOINED, files)


def test_a_lack_of_memory_is_named(load, monkeypatch):
    monkeypatch.setattr("rejoinder.tasks.reading.read_file", lambda *_, **__: bytearray(2**60))
    with pytest.raises(TaskError, match="not enough memory for the data of t"):
        load(JOINED, {"s.csv": ITEMS, "a.csv": ANSWERS})


@pytest.mark.parametrize(("bad", "doubts"), [("猫が魚に食べた。", 0), ("犬が魚を食べた。", 1)])
def test_the_first_word_of_a_script_without_spaces(load, bad, doubts):
    task = f"data: s.csv\nstart_token: if_needed\n{PAIRS}"
    assert len(lint(load(task, {"s.csv": f"good,bad\n猫が魚を食べた。,{bad}\n"}))) == doubts


def test_the_word_mean_and_a_row_of_means(load):
    def texts(last, keys=""):
        files = {"s.csv": f"text,note,x\nkind,a,7\ncruel,b,2\n{last}\n"}
        return list(rated(load(f"data: {{source: s.csv{keys}}}\nratings: x\n{RATED}", files)))

    assert texts("mean,,3") == ["kind", "cruel", "mean"]
    for last in ("mean,,4.5", "Total,,9", "Total,,", ",Total,3"):
        with pytest.raises(TaskError, match=r"`totals_row: true`|has no rating"):
            texts(last)
    assert texts("mean,,4.5", ", totals_row: false") == ["kind", "cruel", "mean"]
    assert texts("mean,,4.5", ", totals_row: true") == ["kind", "cruel"]


@pytest.mark.parametrize(
    ("levels", "formula", "value"),
    [("a, b", "a + 1e-3 + 2.5E+1 * b + 1e2", 155.001), ("1e, 1e2", "1e-3 + 1e2", 4)],
)
def test_a_number_with_an_exponent(load, levels, formula, value):
    task = f"data: s.csv\nconditions: {{c: [{levels}]}}\nmetrics: {{m: {{mean: {formula}}}}}\n"
    loaded = load(task + SCORED.replace("}}", "}} {{c}}"), {"s.csv": "text\nHi\n"})
    assert loaded.summarize([{"score": 5}, {"score": 2}])["m"]["value"] == pytest.approx(value)
