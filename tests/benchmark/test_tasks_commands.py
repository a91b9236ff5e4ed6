"""`rejoinder tasks`, the JSON Schema, the examples and the reference page."""

import json
import re
from pathlib import Path

import manual
import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from rejoinder.tasks import BUILTIN, STARTER, builtin_tasks, computed_kinds, json_schema, load_task, reading

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_list_and_show_read_no_data(cli, monkeypatch):
    monkeypatch.setattr(reading, "load_named", lambda name: pytest.fail(f"{name} was read"))
    listed = cli("tasks", "list").out
    assert re.search(r"^ellipsis +standard, extended", listed, re.MULTILINE)
    for name in builtin_tasks():
        assert name in listed
        shown = cli("tasks", "show", name).out
        assert "(headline)" in shown and not re.search(r"\w=['\[\d]|\['", shown), shown
    asked = cli("tasks", "show", "indirect_answers_asked").out
    assert re.search(r"^Prompt .*\{\{options\}\}.*^Options .*Definitely no", asked, re.DOTALL | re.MULTILINE)
    assert "turn_coherence" in cli("tasks", "show", "extended").out
    assert "Did you mean 'ellipsis'?" in cli("tasks", "show", "elipsis").err


def test_new_writes_a_working_task_and_its_schema(cli):
    assert cli("tasks", "new", "lab/study").code == 0
    checked = cli("tasks", "check", "lab/study.yaml")
    assert checked.out.startswith("study: 6 items, 24 stimuli")
    assert "When did you meet her? / [Last summer.]" in checked.out
    assert checked.out.endswith("No problems found.\n")
    schema = re.match(r"# yaml-language-server: \$schema=(.+)", Path("lab/study.yaml").read_text())[1]
    assert json.loads(Path("lab", schema).read_text()) == json.loads(cli("tasks", "schema").out)
    assert cli("tasks", "new", "lab/second.yaml").code == 0


@pytest.mark.parametrize(
    ("existing", "command"),
    [("a.yaml", "new a"), ("a.csv", "new a"), ("a.csv", "generate --out a.csv")],
)
def test_nothing_is_overwritten(cli, existing, command):
    Path(existing).write_text("mine")
    assert "exists already" in cli("tasks", *command.split()).err
    assert {file.name: file.read_text() for file in Path().iterdir()} == {existing: "mine"}


@pytest.mark.parametrize("name", ["ellipsis", "standard", "my study", "."])
def test_new_refuses_a_name_that_would_not_load(cli, name):
    assert cli("tasks", "new", name).code == 1
    assert not list(Path().iterdir())


def test_check_goes_on_after_a_mistake_and_warns(cli):
    cli("tasks", "new", "good")
    Path("bad.yaml").write_text("extends: good.yaml\nscor: total\n")
    Path("good.csv").write_text("item,event,time,place\n1,is it,At two o\u2019clock.,Here.\n", encoding="utf-8")
    Path("suite.yaml").write_text("tasks: [bad.yaml, good.yaml]")
    code, out, err = cli("tasks", "check", "suite.yaml")
    assert code == 1
    assert err == "Error: bad.yaml, line 2: unknown key 'scor'. Did you mean 'score'?\n"
    assert "Warning: 2 of the stimuli have curly quotes" in out


def test_generated_items_run_as_the_docs_say(cli):
    Path("fresh.yaml").write_text(manual.files("data")["fresh_target.yaml"])
    Path("words.csv").write_text(manual.files("data")["lexicon.csv"])

    def stimuli(*options):
        Path("items.csv").unlink(missing_ok=True)
        assert cli("tasks", "generate", *options, "--out", "items.csv").code == 0
        return load_task("fresh.yaml").stimuli

    assert stimuli() == load_task("bundled_target_preference").stimuli
    assert stimuli("--seed", 7, "--count", 10) != stimuli("--seed", 8, "--count", 10)
    assert ["The pilot" in s.text for s in stimuli("--lexicon", "words.csv", "--count", 2)] == [True] * 8
    Path("words.csv").write_text(Path("words.csv").read_text().replace("Omar", "=Omar"))
    assert "as a formula" in cli("tasks", "generate", "--lexicon", "words.csv", "--count", 2).err


def test_the_examples_are_clean(cli):
    code, out, _ = cli("tasks", "check", EXAMPLES / "suite.yaml")
    assert code == 0
    assert out.count("No problems found.") == len({file.stem for file in EXAMPLES.glob("*.yaml")} - {"suite", "blimp"})


@pytest.mark.parametrize(
    ("name", "score", "items"),
    [
        ("minimal_pairs", lambda s: s.text == s.row["sentence_good"], 12),
        ("rating_study", lambda s: sum(s.ratings), 12),
        ("selection", lambda s: s.text == s.row["reply"], 6),
    ],
)
def test_a_perfect_scorer_earns_one_on_an_example(name, score, items):
    task = load_task(EXAMPLES / f"{name}.yaml")
    headline = task.summarize([{"score": float(score(stimulus))} for stimulus in task.stimuli])[task.headline]
    assert (headline["value"], headline["n"]) == (1, items)


@pytest.fixture(scope="module")
def editor():
    """Whether an editor, which reads YAML 1.2 with its numbers and booleans, accepts a file."""
    Draft7Validator.check_schema(schema := json_schema(computed_kinds()))
    return lambda text: Draft7Validator(schema).is_valid(YAML(typ="safe", pure=True).load(text))


def test_the_schema_accepts_every_file_we_ship(editor):
    files = [file for folder in (BUILTIN, STARTER, EXAMPLES) for file in folder.glob("*.yaml")]
    assert len(files) > 20
    assert [file.name for file in files if not editor(file.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("conditions: {a: [1, No]}", "conditons: {a: [1, No]}"),
        ("score: sentence_mean", "score: sentence"),
        ("score: {slot: a}", "score: {causal: {slot: a}}"),
        ("data: {hub: a/b}", "data: {hub: a/b, source: a.csv}"),
        ("metrics: {m: {holds: a > b}}", "metrics: {m: a > b}"),
        ("metrics: {m: {top: 1}}", "metrics: {m: {top: 0}}"),
        ("metrics: {m: {top: 1, chance: 1/3}}", "metrics: {m: {chance: 1/3}}"),
        ("metrics: {m: {top: 1, chance: 0.5}}", "metrics: {m: {top: 1, chance: 50%}}"),
        ("metrics: {m: {compute: mrr}}", "metrics: {m: {compute: MRR}}"),
        ("ratings: {columns: a, scale: [1, 5]}", "ratings: {columns: a, scale: 1-5}"),
        ("text: '{{a}}'", "text: [a]"),
        ("{prepare: FROM a, tables: {a: a.csv}, item: [x, y]}", "tables: [a.csv]"),
        ("tables: {a: {source: a.csv, format: pcibex}}", "tables: {a: {source: a.csv, format: ibex}}"),
        ("{extends: a, item: ~}", "item: ~"),
        ("{extends: a, metrics: {m: ~}}", "metrics: {m: ~}"),
        ("tasks: [a]", "{tasks: [a], score: total}"),
    ],
)
def test_the_schema_rejects_a_mistake(editor, right, wrong):
    assert editor(right)
    assert not editor(wrong)


def test_the_reference_names_every_key():
    page = "\n".join(map(manual.page, ("task-reference", "data", "prompts", "words")))
    words = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", page, re.DOTALL))))
    assert {
        key for section in json_schema(computed_kinds())["definitions"].values() for key in section["properties"]
    } - words == set()
