"""Typical mistakes each get the right line and cause, and limits are refused."""

import pytest

from rejoinder.tasks import TaskError, limits, load_suite, load_task
from rejoinder.tasks.stimuli.design import Design

TASK = """\
data: items.csv
item: id
text: 'The {{noun}} {{verb}} {{place}}.'
conditions:
  noun: {one: '{{singular}}', many: '{{plural}}'}
  verb: [is, are]
score: {slot: verb}
metrics:
  agrees:
    holds: one.is > one.are
    chance: 0.5
"""
SHEET = "id,singular,plural,place\n1,key,keys,here\n2,dog,dogs,outside\n"
TEXT = "text: 'The {{noun}} {{verb}} {{place}}.'"


@pytest.fixture
def refusal(tmp_path):
    def load(task=TASK, sheet=SHEET):
        (tmp_path / "items.csv").write_text(sheet, encoding="utf-8")
        (tmp_path / "task.yaml").write_text(task, encoding="utf-8")
        with pytest.raises(TaskError) as error:
            load_task(tmp_path / "task.yaml")
        return str(error.value)

    return load


MISTAKES = [
    ("conditions:", "conditons:", 4, "unknown key 'conditons'. Did you mean 'conditions'?"),
    ("chance: 0.5", "chance: 50", 11, "not a percentage"),
    ("items.csv", '"C:\\Users\\items.csv"', 1, "backslash"),
    ("holds:", "hold:", 10, "Did you mean 'holds'?"),
    ("items.csv", "item.csv", 1, "Did you mean 'items.csv'?"),
    ("items.csv", "~$items.csv", 1, "Did you mean 'items.csv'?"),
    ("data: items.csv", "data: {source: bundled/items, sheet: A}", 1, "'sheet' does not apply"),
    ("data: items.csv", "extends: target_preferense", 1, "Did you mean 'target_preference'?"),
    ("data: items.csv", "extends: task.yaml", 1, "circle"),
    ("item: id", "item: ids", 2, "Did you mean 'id'?"),
    ("item: id", "item:id", 2, "a colon and a space"),
    ("item: id", "item:", 2, "'item' has no value"),
    ("item: id", "item:\xa0id", 2, "non-breaking space"),
    ("item: id", "item: id\nitem: place", 3, "given twice, here and on line 2"),
    ("item: id", "item: !!python/name:os.getcwd", 2, "tags"),
    ("item: id", "sample: {items: 3}", 2, "only 2 items"),
    ("{{place}}", "{{plase}}", 3, "Did you mean 'place'?"),
    ("{{place}}", "{place}", 3, "double braces: {{place}}"),
    ("{{place}}", "{{place}", 3, "unbalanced braces"),
    ("{{place}}", "{{place | lowr}}", 3, "Did you mean 'lower'?"),
    ("{{place}}", "{% if place %}", 3, "no {% ... %} statements"),
    ("{{place}}", "isn't {{place}}", 3, "write an apostrophe twice"),
    (TEXT, "text: {{noun}} {{verb}}", 3, "needs quotes"),
    (TEXT, "text: \u201cThe {{noun}} {{verb}}.\u201d", 3, "curly quotes"),
    (TEXT, "text: A: The {{noun}} {{verb}}.", 3, "colon in it needs quotes"),
    (TEXT, "text: place", 3, "write '{{place}}'"),
    ("The {{noun}}", "The key", 5, "the factor 'noun' is not used"),
    ("'{{singular}}', many: '{{plural}}'", "singular, many: plural", 5, "write '{{singular}}'"),
    ("'{{singular}}'", "'{{noun}}'", 5, "defined by itself"),
    ("'{{singular}}'", "key, or lock", 5, "quote text with a comma"),
    ("  verb:", "\tverb:", 6, "tabs"),
    ("  verb:", "\xa0\xa0verb:", 6, "non-breaking space"),
    ("[is, are]", "is, are", 6, "write levels as a list"),
    ("[is, are]", "[is, are", 6, "not closed"),
    ("[is, are]", "[]", 6, "give the factor's levels"),
    ("[is, are]", "[is, are, Is]", 6, "differ only in case"),
    ("{slot: verb}", "sentence_men", 7, "Did you mean 'sentence_mean'?"),
    ("{slot: verb}", "total", 7, "a text is scored by one of"),
    ("{slot: verb}", "{slot: verbs}", 7, "Did you mean 'verb'?"),
    ("{slot: verb}", "{causal: sentence_mean}", 7, "'masked' is missing"),
    ("{{place}}", "{{verb}}", 7, "exactly once, not twice"),
    ("holds: one.is > one.are", "top: 1", 9, "needs the task to have `correct` or `negatives`"),
    ("holds: one.is > one.are", "compute: spearman", 9, "needs the task to have `ratings`"),
    ("one.is >", "one.iss >", 10, "Did you mean 'one.is'?"),
    ("one.is >", "is.one >", 10, "Conditions are written noun.verb. Did you mean 'one.is'?"),
    ("one.is >", "one is >", 10, "Write a space in a level's name as _"),
    (" > ", " >= ", 10, "compare with < or >"),
    (" > ", " - ", 10, "`holds` needs a comparison"),
    ("one.are", "one.are and many.is", 10, "join whole comparisons"),
    ("0.5", "50%", 11, "must be a number"),
    ("    chance", "   chance", 11, "indentation"),
    ("chance: 0.5", "where: {place: hear}", 11, "Did you mean 'here'?"),
    ("chance: 0.5", "by: plase", 11, "Did you mean 'place'?"),
    ("chance: 0.5", "mean: one.is", 11, "exactly one of"),
]


@pytest.mark.parametrize(("right", "wrong", "line", "cause"), MISTAKES)
def test_a_mistake_gets_its_line_and_cause(refusal, right, wrong, line, cause):
    assert right in TASK
    message = refusal(TASK.replace(right, wrong))
    assert f"task.yaml, line {line}: " in message
    assert cause in message


def test_a_mistake_in_a_base_is_reported_in_the_base(refusal, tmp_path):
    (tmp_path / "base.yaml").write_text(TASK.replace("{{place}}", "{{plase}}"))
    assert "base.yaml, line 3: " in refusal("extends: base.yaml\n")


def test_a_mistake_in_a_suite_gets_its_line(tmp_path):
    (tmp_path / "suite.yaml").write_text("tasks:\n  - bundled\n  - elipsis\n")
    with pytest.raises(TaskError, match=r"line 3: .*Did you mean 'ellipsis'"):
        load_suite(tmp_path / "suite.yaml")


def test_a_changed_task_cannot_take_a_built_in_name(refusal):
    assert "is a built-in task" in refusal(TASK + "name: bundled_ellipsis\n")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,cat,,here", "'plural' is empty"),
        (",cat,cats,here", "'id' is empty"),
        ("#REF!,cat,cats,here", "'id' holds the spreadsheet error #REF!"),
        ("3,cat,cats,#NAME?", "spreadsheet error"),
        ("1.0,cat,cats,here", "is also on row 2"),
    ],
)
def test_a_mistake_in_the_sheet_gets_its_row(refusal, row, cause):
    message = refusal(sheet=f"{SHEET}{row}\n")
    assert message.startswith("items.csv, row 4: ")
    assert cause in message


def with_regions(regions):
    return TASK.replace("{{place}}", "{{r0}}") + f"regions: {{{', '.join(regions)}}}\n"


def chained(length, copies, last):
    return with_regions([*(f"r{n}: '{f'{{{{r{n + 1}}}}}' * copies}'" for n in range(length)), f"r{length}: {last}"])


def with_factors(count):
    names = [f"f{n}" for n in range(count)]
    factors = "".join(f"  {name}: [a, b]\n" for name in names)
    return TASK.replace("{{place}}", "".join(f"{{{{{n}}}}}" for n in names)).replace("score:", factors + "score:")


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(10))
PAST_LIMITS = {
    "file size": (TASK + "#" * limits.TASK_FILE_BYTES, "1,000,000 bytes"),
    "nesting": (TASK + "example: " + "[" * 21 + "]" * 21, "nested more than 20"),
    "aliases": (TASK + f"example: [&a x, {'*a, ' * 101}]", "more than 100 aliases"),
    "values": (ALIAS_BOMB, "20,000 values"),
    "aliased text": (f"a: [&a {'x' * 20_000}, {'*a, ' * 60}]", "1,000,000 characters"),
    "formula length": (TASK.replace("one.are", "one.are" + " + 1" * 500), "2,000 characters"),
    "formula depth": (TASK.replace("one.are", "one.are" + "+1" * 101), "more than 100 deep"),
    "template depth": (chained(20, 1, "x"), "nest over 20"),
    "one text": (chained(5, 10, "xx"), "over 100,000 characters"),
    "conditions alone": (with_factors(60), "1,000,000 stimuli"),
    "rows times conditions": (with_factors(17), "1,000,000 stimuli"),
    "negatives": (
        TASK.replace("{slot: verb}", "sentence_mean") + "negatives: {sample: 200000}",
        "1,000,000 stimuli",
    ),
    "all text": (chained(15, 10, "x"), "500,000,000 characters"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_past_a_limit(refusal, name):
    task, cause = PAST_LIMITS[name]
    assert cause in refusal(task)


@pytest.mark.parametrize("name", ["rows times conditions", "negatives", "all text"])
def test_size_is_refused_before_any_stimulus_is_built(refusal, monkeypatch, name):
    monkeypatch.setattr(Design, "cells", lambda *_: pytest.fail("a stimulus was built"))
    refusal(PAST_LIMITS[name][0])


def test_the_limit_on_bases(refusal, tmp_path):
    for number in range(1, limits.BASE_FILES + 1):
        (tmp_path / f"{number}.yaml").write_text(f"extends: {number - 1}.yaml\n")
    (tmp_path / "0.yaml").write_text(TASK)
    assert "over 10 files" in refusal("extends: 10.yaml\n")
    assert len(load_task(tmp_path / "10.yaml").stimuli) == 8


DIALOGUE = "data: items.csv\nresponse: '{{text}}'\nscore: total\nmetrics: {m: {holds: a > b}}\n"
LINES = "conversation,speaker,text\n" + "".join(f"c,{'AB'[n % 2]},word{n}\n" for n in range(30))


def test_the_limit_on_a_context(refusal):
    task = DIALOGUE + "context: ['{{text}}', '{{text}}']\n"
    assert "`context` is over 100,000" in refusal(task, "text\n" + "a" * 60_000)


def test_the_limit_on_cut_contexts(refusal, monkeypatch):
    monkeypatch.setattr(limits, "DATA_CELLS", 100)
    assert "over 100 turns" in refusal(DIALOGUE + "context: x\ndialogues: {context_turns: 15}\n", LINES)


def test_the_limit_counts_listed_negatives(refusal, monkeypatch):
    monkeypatch.setattr(limits, "STIMULI", 3)
    task = DIALOGUE + "context: Hi.\nnegatives: {given: '{{wrong | list}}'}\n"
    assert "more than 3 stimuli" in refusal(task, "text,wrong\nYes.,\"['a', 'b', 'c']\"\n")
