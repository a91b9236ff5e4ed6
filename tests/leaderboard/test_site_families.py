"""The ranking by agreement with people, its families, and a model's profile."""

import json

import pytest
from synthetic_runs import make_entry

from rejoinder.leaderboard.site import build

pytestmark = pytest.mark.slow

NEXT_TURN = {
    "turn_plausibility": 1,
    "turn_plausibility_dailydialog": 1,
    "response_quality": 3,
    "turn_coherence_sample": 3,
}


@pytest.fixture(scope="module")
def folder(published_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    make_entry(folder / "board", "whole", tasks="human", skill=0.5, options={"quantization": "gptq 4-bit"})
    make_entry(folder / "board", "pair", tasks="human", skill=2, seed=1, kind="cross_encoder")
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
    for rows, metric in ((".entries", "alignment"), (".reference", "ceiling")):
        mean = sum(weight * stored(folder, task, metric) for task, weight in NEXT_TURN.items()) / 8
        assert page.inner_text(f"#ranking-1 {rows} [data-label='Next turn']").startswith(f"{mean:.3f}")
    assert page.inner_text("#ranking-1 .reference [data-label='Implied meaning']") == "1 of 2 tasks\nnot measured"


def test_a_pair_scorer_is_ranked_within_its_family(visit):
    assert visit("rankings/human-next_turn.html").locator(".entries a").all_inner_texts() == ["pair", "whole"]
    assert visit("rankings/human-implied_meaning.html").locator(".entries a").all_inner_texts() == ["whole"]
    assert "rank 1 of 2" in visit("models/pair.html").inner_text(".family")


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
