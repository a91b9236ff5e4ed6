"""The ranking, its tables and the site, on one board of standard runs."""

import csv
import io
import json
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname
from xml.etree import ElementTree

import numpy as np
import pytest
from figure_bounds import text_faults
from markdown_it import MarkdownIt
from scipy.stats import spearmanr
from synthetic_runs import edit_json, make_entry

from rejoinder.leaderboard import read_run
from rejoinder.leaderboard.board import as_table, standings
from rejoinder.leaderboard.board.cells import level_ranks
from rejoinder.leaderboard.board.ranking import Place, task_places
from rejoinder.leaderboard.site import build
from rejoinder.tasks import Statistic, Term, overall_estimate
from rejoinder.tasks.metrics.statistics import mean

NAME = "=1+1 <img src=x onerror=alert(1)> | [a](b) \\input{x} & $_ {{7*7}}"
MARKUP = "</dd><script>alert(1)</script>"
CHANCE = {
    "turn_plausibility": 0,
    "response_selection": 0.1,
    "header_preference": 0.5,
    "target_preference": 0.5,
    "ellipsis": 1 / 15,
}


def unsure_of_plausibility(task, rows):
    """The context changes nothing: each token has the surprisal that it has alone."""
    same = {"score": 0.0, "mean": 4.0, "max": 4.0, "var": 0.0, "relative": 0.0, "relative_total": 0.0}
    return [row | same | {"total": 4.0 * row["tokens"]} for row in rows] if task.name == "turn_plausibility" else rows


@pytest.fixture(scope="module")
def board(published_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    standard = {"tasks": "standard"}
    make_entry(folder, "good", skill=2, seed=1, **standard)
    make_entry(folder, "also-good", NAME, skill=2, seed=2, kind="masked", architecture=MARKUP, **standard)
    make_entry(folder, "perverse", skill=-1, seed=3, **standard)
    make_entry(folder, "undefined", seed=4, records=unsure_of_plausibility, **standard)
    make_entry(folder, "few", seed=5, tasks=["target_preference", "clause_probe"], kind="masked")
    local = {"commit": None, "weights_hash": "a" * 64, "model_id": "<b>pair", "trained_on": {"Switchboard": "yes"}}
    make_entry(folder, "pair", skill=3, seed=6, kind="cross_encoder", **local, **standard)
    return folder


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def ranking(board, site):
    return next(found for found in build(board, site) if found.edition.name == "standard")


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_page()
    page.problems = []
    page.on("console", lambda message: page.problems.append(message.text))
    page.on("pageerror", lambda error: page.problems.append(error))
    page.on("dialog", lambda dialog: (page.problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or page.problems.append(request.url))
    yield page
    page.close()


@pytest.fixture
def page(tab, ranking, site):
    tab.problems.clear()
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.goto((site / "rankings/standard.html").as_uri())
    yield tab
    assert tab.problems == []


def headline(board, slug, task):
    recorded = json.loads((board / slug / "result.json").read_bytes())["tasks"][task]
    return recorded["metrics"][recorded["headline"]]["value"]


def shown(page):
    links = page.locator(".entries tr:visible th a").evaluate_all("links => links.map(link => link.href)")
    return [Path(link).stem for link in links]


@pytest.mark.slow
def test_overall_is_the_mean_of_five_scaled_headlines_and_is_not_clipped(board, ranking):
    for slug, overall in ranking.overall.items():
        scaled = [(headline(board, slug, task) - chance) / (1 - chance) for task, chance in CHANCE.items()]
        assert overall.value == pytest.approx(np.mean(scaled), abs=1e-9)
        assert overall.ci[0] < overall.value < overall.ci[1]
    assert ranking.overall["perverse"].ci[1] < 0


def test_only_complete_runs_are_ranked_and_equals_are_not_separated(ranking):
    assert not ranking.refused
    assert {slug: place.level_with for slug, place in ranking.places.items()} == {
        "good": ["also-good"],
        "also-good": ["good"],
        "perverse": [],
    }
    assert [entry.slug for entry in ranking.entries[2:]] == ["perverse", "few", "pair", "undefined"]
    assert task_places(ranking.entries)["response_selection"]["pair"] == (1, [])


def test_tasks_that_share_their_items_do_not_narrow_the_interval():
    values = np.random.RandomState(0).rand(300).round()

    def width(prefixes):
        tasks = {str(n): Statistic.over([f"{p}{i}" for i in range(300)], mean(values)) for n, p in enumerate(prefixes)}
        low, high = overall_estimate({name: Term(task, 1 / len(tasks)) for name, task in tasks.items()})["ci"]
        return high - low

    assert width("a") == pytest.approx(2 * 1.96 * 0.5 / 300**0.5, rel=0.1)
    assert width("aaa") == pytest.approx(width("a"))
    assert width("abc") == pytest.approx(width("a") / 3**0.5, rel=0.1)


def test_other_entries_change_nothing_about_a_model(board, ranking, tmp_path):
    for slug in ("good", "perverse"):
        shutil.copytree(board / slug, tmp_path / slug)
    fewer = standings(tmp_path)
    assert fewer.overall == {slug: ranking.overall[slug] for slug in ("good", "perverse")}
    assert list(fewer.places) == ["good", "perverse"]


def test_ranks_are_written_as_ranges():
    def written(*ranks):
        places = {str(rank): Place(rank, []) for rank in ranks}
        return level_ranks("own", places | {"own": Place(2, list(places))})

    assert (written(), written(3), written(1, 3, 4, 5)) == ("no other model", "rank 3", "ranks 1, 3-5")
    assert written(1, 3, 5, 7, 9) == "5 models, from rank 1 to 9"


def test_a_build_names_a_refused_entry_and_drops_its_page(cli, board, ranking, site, tmp_path):
    for slug in ("good", "perverse"):
        shutil.copytree(board / slug, tmp_path / "board" / slug)
    edit_json(tmp_path / "board/perverse/result.json", lambda r: r["tasks"]["ellipsis"].update(version=99))
    out = shutil.copytree(site, tmp_path / "site")
    done = cli("leaderboard", "build", "--board", tmp_path / "board", "--out", out)
    assert done.code == 1
    assert "perverse: ellipsis was run at version 99" in done.err
    assert [path.name for path in out.glob("models/*")] == ["good.html"]
    assert "failed verification: <bdi>perverse" in (out / "index.html").read_text()


def test_an_empty_board_builds_but_not_over_other_files(cli, published_data, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "new or empty folder" in cli("leaderboard", "build", "--board", tmp_path, "--out", tmp_path).err
    assert (tmp_path / "index.html").read_text() == "mine"
    assert cli("leaderboard", "show", "--board", tmp_path).code == 0
    assert cli("leaderboard", "build", "--board", tmp_path, "--out", tmp_path / "site").code == 0


def test_csv_keeps_a_formula_as_text_and_gaps_empty(cli, board):
    done = cli("leaderboard", "show", "--board", board, "--format", "csv")
    rows = {row["entry"]: row for row in csv.DictReader(io.StringIO(done.out))}
    assert rows["also-good"]["name"] == f"'{NAME}"
    assert float(rows["perverse"]["turn_plausibility"]) == headline(board, "perverse", "turn_plausibility") < 0
    assert [rows["pair"][column] for column in ("rank", "overall", "ellipsis")] == ["", "", ""]
    assert "undefined on turn_plausibility" in rows["undefined"]["unranked"]


def test_tables_keep_a_name_as_text(ranking):
    text = as_table(ranking, "text")
    assert NAME in text
    assert next(line for line in text.splitlines() if "cross_encoder" in line).split()[-4:] == ["n/a"] * 4
    tokens = MarkdownIt("commonmark").enable("table").parse(as_table(ranking, "markdown"))
    cells = [[(part.type, part.content) for part in token.children] for token in tokens if token.type == "inline"]
    assert [("text", NAME)] in cells
    latex = as_table(ranking, "latex")
    assert r"\textbackslash{}input\{x\} \& \$\_" in latex
    assert r"\input" not in latex


def test_sorting_by_mouse_and_keyboard_puts_gaps_last(page, board, site):
    page.goto((site / "tasks/turn_plausibility.html").as_uri())
    scored = sorted(
        ["good", "also-good", "perverse", "pair"], key=lambda slug: headline(board, slug, "turn_plausibility")
    )
    page.get_by_role("button", name="Score").click()
    assert shown(page) == [*reversed(scored), "undefined"]
    page.keyboard.press("Enter")
    assert shown(page) == [*scored, "undefined"]
    assert "Score" in page.locator("[aria-sort=ascending]").inner_text()
    page.get_by_role("button", name="Model").press("Space")
    assert shown(page) == ["also-good", "good", "pair", "perverse", "undefined"]


def test_filtering_keeps_the_people_and_chance_rows(page, ranking):
    assert shown(page) == list(ranking.places)
    page.get_by_label("Model kind").select_option("causal")
    assert shown(page) == ["good", "perverse"]
    page.get_by_label("Name").fill("PERV")
    assert shown(page) == ["perverse"]
    assert page.locator("#count").inner_text() == "1 of 3 models"
    assert page.locator(".reference th:visible").all_inner_texts() == ["People", "Chance"]
    assert page.locator(".interval:visible").count()
    page.get_by_label("95% intervals").uncheck()
    assert not page.locator(".interval:visible").count()


def test_the_filter_finds_a_hub_id_however_it_is_spelt(page):
    for typed in ("lab/also-good", "AlsoGood", "also good", "https://huggingface.co/lab/also-good"):
        page.get_by_label("Name").fill(typed)
        assert shown(page) == ["also-good"]


def test_the_address_keeps_the_order_and_the_filter(page):
    for _ in range(2):
        page.get_by_role("button", name="Overall").click()
    page.get_by_label("Model kind").select_option("causal")
    assert page.url.endswith("?sort=overall&order=ascending&kind=causal")
    for leave_and_return in (page.reload, lambda: (page.click(".entries a:visible"), page.go_back())):
        leave_and_return()
        assert shown(page) == ["perverse", "good"]
        assert page.get_by_label("Model kind").input_value() == "causal"
    page.goto(page.url.partition("?")[0] + "?sort=gone&order=up&kind=gone")
    assert len(shown(page)) == 3


def test_a_ranking_is_a_whole_table_on_a_small_laptop(page):
    page.set_viewport_size({"width": 1024, "height": 700})
    assert page.locator("#board").evaluate("table => getComputedStyle(table).display") == "table"
    assert page.evaluate("document.documentElement.scrollWidth") <= 1024


def absent(page):
    return {
        group.locator("summary").text_content().rpartition(":")[0]: group.locator("a").all_text_contents()
        for group in page.locator(".absent").all()
    }


def test_every_entry_is_accounted_for_in_words(page, site):
    assert absent(page) == {
        "A task's figure is undefined": ["undefined"],
        "Run on only some of the tasks": ["few"],
        "This kind of model cannot do all the tasks": ["pair"],
    }
    page.goto((site / "tasks/ellipsis.html").as_uri())
    assert absent(page) == {"Not run": ["few"], "This kind of model cannot do the task": ["pair"]}
    assert "Pair scorers" not in page.inner_text("main")
    page.goto((site / "tasks/response_selection.html").as_uri())
    assert "Pair scorers" in page.inner_text("main")
    assert "†" in page.inner_text("tr:has(a[href$='/pair.html']) .lead")
    assert page.inner_text("tr:has(a[href$='/pair.html']) [data-label='Blind to context']") == "0.143"
    page.locator("#board").get_by_role("link", name="pair").click()
    assert "cannot be rescored" in page.inner_text("main")
    assert "<b>pair" in page.inner_text("main")


def test_the_first_page_has_agreement_first_even_with_nobody_in_it(page, site):
    page.goto((site / "index.html").as_uri())
    headings = page.locator(".edition:not(#cite) > h2").all_inner_texts()
    assert headings == [
        "Agreement with people",
        "Agreement with people: masked models",
        "The standard tasks",
        "Asked outright",
    ]
    assert "No model is ranked here yet" in page.inner_text("#ranking-1")
    assert not page.locator("#ranking-1 table").count()
    assert "not run" not in page.inner_text("main").lower()


def test_the_row_for_people_tells_what_was_measured(page):
    bases = page.locator(".reference .basis").all_inner_texts()
    assert bases == ["not measured", "noise ceiling", "measured", "predicted", "predicted", "not measured", "predicted"]
    sources = page.text_content(".sources")
    assert "Table 2" in sources and "Syrett & Koev" in sources and "split-half" in sources


def test_the_probes_baseline_is_each_models_own(page, site):
    page.goto((site / "tasks/clause_probe.html").as_uri())
    assert page.inner_text(".entries [data-label='Position only']").startswith(f"{6 / 9:.3f}")
    page.locator("#board").get_by_role("link", name="few").click()
    assert "the same for every model" not in page.text_content("tr:has(code:text-is('position_baseline'))")
    assert f"{6 / 9:.3f}" in page.inner_text(".profile tr:has-text('Clause probe')")


def test_the_plots_have_the_correlation_across_models_and_stand_alone(page, board, site):
    page.goto((site / "index.html").as_uri())
    slugs = ["good", "also-good", "perverse", "pair"]
    columns = [[headline(board, slug, task) for slug in slugs] for task in ("response_selection", "turn_plausibility")]
    assert page.inner_text("#selection .rho") == f"{spearmanr(*columns).statistic:.2f}"
    assert page.locator("#selection .mark-symbol.role-mark path").count() == len(slugs)
    assert page.locator("#standard-size .mark-symbol.role-mark path").count() == 3
    text = " ".join(ElementTree.parse(site / "figures/standard-size.svg").getroot().itertext())
    for part in ("score against size", "Parameters", "Overall score", "95% intervals", "masked", NAME, "C: perverse"):
        assert part in text


def test_no_text_of_a_plot_is_cut_or_overlaps(browser, ranking, site):
    figures = {path.name: path.read_text(encoding="utf-8") for path in site.glob("figures/*.svg")}
    inline = re.findall(r'class="drawing"[^>]*>(<svg.*?</svg>)', (site / "index.html").read_text(), re.DOTALL)
    assert len(inline) == len(figures) >= 2
    assert text_faults(browser, figures | dict(enumerate(inline))) == []


def test_focus_is_never_hidden_under_the_headings(page):
    page.set_viewport_size({"width": 1280, "height": 260})
    page.locator(".entries a").last.focus()
    page.evaluate("window.scrollBy(0, document.activeElement.getBoundingClientRect().top - 120)")
    for _ in range(2):
        page.keyboard.press("Shift+Tab")
        top = page.evaluate("document.activeElement.getClientRects()[0].top")
        assert top >= page.locator("thead .model").evaluate("cell => cell.getBoundingClientRect().bottom")


def test_a_name_stays_text_in_the_browser(page):
    page.locator("#board").get_by_role("link", name=NAME).click()
    assert (page.inner_text("h1"), page.title()) == (NAME, f"{NAME} · Rejoinder")
    assert MARKUP in page.inner_text("main")


@pytest.mark.slow
def test_every_page_is_linked_fits_a_phone_and_a4_and_has_no_dead_link(page, site):
    waiting, seen = {site / "index.html"}, set()
    while waiting:
        path = waiting.pop()
        seen.add(path)
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        # A4 less its margins is 688 px wide.
        for media, width in (("print", 688), ("screen", 360), ("screen", 1024)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, (path, width)
        assert not page.locator("img, main script").count(), path
        links = page.locator("a").evaluate_all("links => links.map(link => link.href)")
        targets = {Path(url2pathname(urlsplit(link).path)) for link in links}
        assert all(target.is_file() for target in targets), path
        waiting |= {target for target in targets if target.suffix == ".html"} - seen
    assert seen == set(site.rglob("*.html"))


def test_the_site_holds_no_published_stimulus(board, ranking, site):
    text = "".join(path.read_text() for path in site.rglob("*.html"))
    run = read_run(board / "good")
    for name in ("turn_plausibility", "header_preference"):
        stimuli = [stimulus.row.get("vp1", stimulus.text) for stimulus in run.task(name).stimuli]
        assert not [stimulus for stimulus in stimuli if len(stimulus) > 20 and stimulus in text]
