"""The ranking by agreement with people, its families, and a model's profile."""

import json

import pytest
from synthetic_runs import make_entry

from rejoinder.leaderboard.site import build

pytestmark = pytest.mark.slow

CONTEXTS = {"switchboard": 10, "dailydialog": 10, "grade": 554, "coherence": 40, "zhao": 60, "usr": 60}


def with_seven_cut_and_a_baseline_lacking(task, rows):
    if task.name == "next_turn_usr":
        return [{field: value for field, value in row.items() if field != "wrong_score"} for row in rows]
    cut = 7 if task.name == "next_turn_grade" else 0
    return [row | {"truncated_tokens": 1} for row in rows[:cut]] + rows[cut:]


@pytest.fixture(scope="module")
def folder(published_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    make_entry(folder / "board", "whole", tasks="human", skill=0.5, options={"quantization": "gptq 4-bit"})
    trained_on = {"Switchboard": "yes"}
    pair = {"skill": 2, "seed": 1, "kind": "cross_encoder", "trained_on": trained_on}
    make_entry(folder / "board", "pair", tasks="human", records=with_seven_cut_and_a_baseline_lacking, **pair)
    build(folder / "board", folder / "site")
    return folder


@pytest.fixture
def visit(browser, folder):
    page = browser.new_page()

    def go(path):
        page.goto((folder / "site" / path).as_uri())
        return page

    yield go
    page.close()


def stored(folder, task, metric):
    return json.loads((folder / "board/whole/result.json").read_bytes())["tasks"][task]["metrics"][metric]["value"]


def test_the_first_page_has_the_families_with_people_where_they_were_measured(visit, folder):
    page = visit("index.html")
    assert page.locator("#ranking-1 thead a").all_inner_texts() == ["Next turn", "Indirect answers", "Implied meaning"]
    assert page.locator("#ranking-1 .entries a").all_inner_texts() == ["whole"]
    assert "gptq 4-bit" in page.inner_text("#ranking-1 .entries")
    mean = sum(count * stored(folder, f"next_turn_{name}", "alignment") for name, count in CONTEXTS.items()) / 734
    assert page.inner_text("#ranking-1 .entries [data-label='Next turn']").startswith(f"{mean:.3f}")
    assert page.inner_text("#ranking-1 .reference [data-label='Next turn']").endswith("on 2 of 6 tasks")
    assert page.inner_text("#ranking-1 .reference [data-label='Implied meaning']") == "not measured\non 1 of 2 tasks"


def test_a_pair_scorer_is_ranked_within_its_family(visit):
    assert visit("rankings/human-next_turn.html").locator(".entries a").all_inner_texts() == ["pair", "whole"]
    assert visit("rankings/human-implied_meaning.html").locator(".entries a").all_inner_texts() == ["whole"]
    assert "rank 1 of 2" in visit("models/pair.html").inner_text(".family")


def test_a_score_that_includes_a_trained_task_is_marked(visit):
    assert "†" in visit("models/pair.html").inner_text(".family")
    assert "†" not in visit("models/whole.html").inner_text(".cards")
    overall = visit("rankings/human-next_turn.html").locator(".entries .lead").all_inner_texts()
    assert ["†" in text for text in overall] == [True, False]


def test_a_task_s_page_shows_what_length_alone_earns(visit, folder):
    row = ".reference tr:has-text('Length alone') .lead"
    for task in (f"next_turn_{name}" for name in CONTEXTS):
        assert visit(f"tasks/{task}.html").inner_text(row).startswith(f"{stored(folder, task, 'length_baseline'):.3f}")
    assert "Length alone" not in visit("tasks/implicit_causality.html").inner_text("main")


def test_a_task_s_page_warns_of_the_scores_that_are_inexact(visit):
    warnings = visit("tasks/next_turn_grade.html").locator(".warning").all_inner_texts()
    assert warnings == ["7 stimuli were cut to fit the model: pair."]
    assert not visit("tasks/next_turn_dailydialog.html").locator(".warning").count()


def test_a_baseline_that_a_run_lacks_is_said_in_words(visit, folder):
    page = visit("tasks/next_turn_usr.html")
    cell = "tr:has(a[href$='/{}.html']) [data-label='Wrong context']"
    assert page.inner_text(cell.format("pair")) == "not scored in this run"
    assert page.inner_text(cell.format("whole")).startswith(f"{stored(folder, 'next_turn_usr', 'alignment_blind'):.3f}")
    assert "a new run will have it" in page.inner_text("main")


def test_the_profile_puts_each_mark_where_its_axis_says(visit, folder):
    page = visit("models/whole.html")

    def middle(mark):
        return mark.evaluate("mark => { const box = mark.getBoundingClientRect(); return (box.left + box.right) / 2 }")

    zero, one = (middle(page.locator(f".axis text:text-is('{tick}')")) for tick in "01")
    row = page.locator(".profile tr:has-text('IQAP')")
    for mark, metric in ((".score", "alignment"), (".baseline", "alignment_blind"), (".people", "ceiling")):
        value = stored(folder, "indirect_answers_iqap", metric)
        assert (middle(row.locator(mark)) - zero) / (one - zero) == pytest.approx(value, abs=0.005)
        assert f"{value:.3f}" in row.inner_text()
    assert not page.locator(".profile tr:has-text('Implicit causality') .people").count()
