"""`prepare` in a task file: its mistakes, its tables, and what a stored definition may show."""

import json
import subprocess
import sys

import pytest

from rejoinder.tasks import TaskError, load_task

TASK = """data: items.csv
tables: {answers: answers}
prepare: |
  -- Café: a line with letters of two bytes, ééééééééééééééééééééééééééééééé
  SELECT item, text, who, rating
  FROM data JOIN answers USING (item)
  WHERE who <> 'participant-77'
item: item
text: '{{text}}'
ratings: {columns: rating, rater: who}
score: sentence_total
metrics: {r: {compute: spearman, chance: 0}}
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "answers").mkdir()
    (tmp_path / "items.csv").write_text("item,text\n" + "".join(f"{n},Text {n}.\n" for n in range(12)))
    for person in (75, 76, 77):
        rows = "".join(f"participant-{person},{n},{n * person % 7}\n" for n in range(12))
        (tmp_path / f"answers/participant-{person}.csv").write_text(f"who,item,rating\n{rows}")
    (tmp_path / "study.yaml").write_text(TASK, encoding="utf-8")
    return tmp_path / "study.yaml"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("who, rating", "who, ratng", "line 5: in `prepare`, there is no column 'ratng' here. Did you mean 'rating'"),
        ("JOIN answers", "JOIN answer", "line 6: in `prepare`, there is no table 'answer'. Did you mean 'answers'"),
        ("WHERE who", "WHERE rating > 2 AND who", r"line 7: .*write number\(rt\)"),
        ("WHERE who", "WHERE WHERE who", "line 7: in `prepare`, syntax error"),
        ("WHERE who", "WHERE text::INT > 0 AND who", "line 7: .*Could not convert string 'Text 0.'"),
        ("WHERE who", "WHERE number(text) > 0 AND who", "line 3: .*Text 0.. is not a number"),
        ("who, rating", "who", "line 10: there is no .* column of the prepared rows named 'rating'"),
        ("rater: who", "rater: who, scale: [1, 7]", "the prepared row with item '0', .*outside the scale"),
        ("{answers: answers}", "{data: answers}", "line 2: 'data' is taken"),
        ("{answers: answers}", "{answers: gone.csv}", "line 2: there is no file"),
    ],
)
def test_a_mistake_gets_its_file_line_and_cause(study, old, new, message):
    study.write_text(TASK.replace(old, new), encoding="utf-8")
    with pytest.raises(TaskError, match=message):
        load_task(study)


def test_a_join_that_forgets_the_conditions_is_refused(study, tmp_path):
    (tmp_path / "items.csv").write_text("item,type,text\n1,a,One.\n1,b,Two.\n2,a,Three.\n2,b,Four.\n")
    (tmp_path / "a.csv").write_text("who,item,type,rating\np,1,a,1\np,2,b,2\nq,1,b,3\nq,2,a,4\n")
    keys = "extends: study.yaml\ntables: {answers: a.csv}\nconditions: {type: '{{type}}'}\n"
    task = tmp_path / "latin_square.yaml"
    task.write_text(keys + "prepare: SELECT data.*, who, rating FROM data JOIN answers USING (item)\n")
    with pytest.raises(TaskError, match="lack the column of the conditions"):
        load_task(task)
    task.write_text(task.read_text().replace("(item)", "(item, type)"))
    assert [stimulus.ratings for stimulus in load_task(task).stimuli] == [(1,), (3,), (4,), (2,)]


def test_a_participant_who_started_again_does_not_count_twice(study, tmp_path):
    (tmp_path / "answers/again.csv").write_text("who,item,rating\nParticipant-75,0,3\n")
    with pytest.raises(TaskError, match=r"has already rated item 0, .* If they started again"):
        load_task(study)


def test_check_and_show_tell_what_was_prepared(cli, study):
    checked = cli("tasks", "check", study).out
    assert "Prepared 24 rows from 12 rows of data and 36 rows of answers." in checked
    assert ["0", "Text", "0.", "participant-75", "0"] in map(str.split, checked.split("\n"))
    shown = cli("tasks", "show", study).out
    assert "answers: answers" in shown and "FROM data JOIN answers USING (item)" in shown


def test_a_task_may_extend_it_from_another_folder(study, tmp_path):
    (tmp_path / "later").mkdir()
    (tmp_path / "later/out.csv").write_text("who\nparticipant-77\n")
    child = tmp_path / "later/child.yaml"
    keys = "extends: ../study.yaml\ntables: {out: out.csv}\n"
    child.write_text(keys + "prepare: FROM data JOIN answers USING (item) ANTI JOIN out USING (who)\n")
    assert load_task(child).hash == load_task(study).hash
    study.write_text(TASK.replace("77", "76"), encoding="utf-8")
    assert load_task(child).hash != load_task(study).hash
    assert load_task(child).scoring_hash == load_task(study).scoring_hash


@pytest.mark.parametrize(
    "keys",
    [
        "join: {source: [answers/participant-75.csv, answers/participant-76.csv], on: item}\n"
        "ratings: {columns: rating, rater: source_file}",
        "join: {source: all.csv, on: item}\nratings: {columns: rating, rater: who}\n"
        "where: {Who: participant-75}\nrecode: {who: {participant-76: participant-78}}",
    ],
)
def test_a_definition_without_a_query_names_no_participant_either(study, tmp_path, keys):
    (tmp_path / "all.csv").write_text("".join(path.read_text() for path in (tmp_path / "answers").iterdir()))
    study.write_text(f"data: items.csv\nitem: item\ntext: '{{{{text}}}}'\n{keys}\n{TASK[TASK.index('score:') :]}")
    task = load_task(study)
    assert "participant-" not in json.dumps([task.spec.resolved(), task.data_hashes])


def test_a_nested_value_is_named_in_double_quotes(tmp_path):
    rows = [{"text": text, "Votes": {"natural": [n, 2], "polite": [5]}} for n, text in enumerate("ab")]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    query = """prepare: SELECT text, "votes.natural" AS rating FROM data\n"""
    (tmp_path / "a.yaml").write_text(
        f"data: a.json\n{query}text: '{{{{text}}}}'\nratings: rating\n{TASK[TASK.index('score:') :]}"
    )
    assert [stimulus.ratings for stimulus in load_task(tmp_path / "a.yaml").stimuli] == [(0, 2), (1, 2)]


@pytest.mark.slow
def test_duckdb_is_never_imported_beside_the_model(study):
    program = "import sys; from rejoinder.tasks import load_task; load_task('bundled_ellipsis'); load_task(sys.argv[1])"
    subprocess.run([sys.executable, "-c", f"{program}; assert 'duckdb' not in sys.modules", study], check=True)
