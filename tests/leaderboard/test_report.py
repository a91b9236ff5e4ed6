"""The report, on small tasks of a user's own, in a real browser."""

import base64
import csv
import re
import shutil
from xml.etree import ElementTree

import pytest
from figure_bounds import text_faults
from questions import QUIZ, Answering, write_quiz
from synthetic_runs import make_run

import rejoinder
from rejoinder.leaderboard import charts, read_run
from rejoinder.leaderboard.reports import write_report
from rejoinder.leaderboard.reports.browser_data import _words
from rejoinder.leaderboard.reports.score_figures import _boxes, score_figures
from rejoinder.leaderboard.reports.sections import sections, worst_first

NAME = "<img src=x onerror=f>'\"&\a"
SHOWN_NAME = NAME.replace("\a", r"\x07")
MARKUP = "</script><b>😀</b>"
TASKS = {
    "claim": """
description: <b>described</b>
data: sentences.csv
item: id
text: '{{words}} {{ending}}'
conditions: {ending: [good, bad]}
score: sentence_total
metrics: {effect: {holds: bad < good, by: [[first, second]], chance: 0.5, human: above half}}
""",
    "rated": """
data: replies.csv
item: id
conditions: {candidate: '{{n}}'}
context: 'question {{id}}'
response: '{{reply}}'
correct: {n: 3}
ratings: rating
score: total
metrics: {agreement: {compute: spearman, chance: 0}, best: {top: 1}}
""",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    sentences = [(n, f"{MARKUP} w{n}", ["<i>, a", "b"][n % 2], ["constructor", "y", "z"][n % 3]) for n in range(25)]
    replies = [(item, n, f"reply {item} {n}", n + 1) for item in range(8) for n in range(4)]
    for name, header, rows in (
        ("sentences", "id words first second", sentences),
        ("replies", "id n reply rating", replies),
    ):
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(), *rows])
    for name, text in TASKS.items():
        (folder / f"{name}.yaml").write_text(text)
    return folder


@pytest.fixture(scope="module")
def runs(folder):
    tasks = [folder / f"{name}.yaml" for name in TASKS]
    pair = make_run(folder / "b", "lab/pair", tasks, seed=1, kind="cross_encoder")
    return [read_run(make_run(folder / "a", NAME, tasks)), read_run(pair)]


@pytest.fixture(scope="module")
def report(folder, runs):
    write_report(runs, folder / "report.html", folder / "figures")
    return folder / "report.html"


@pytest.fixture
def visit(browser):
    page, trouble = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))

    def open_file(path):
        page.goto(path.as_uri())
        return settled(page)

    yield open_file
    page.close()
    assert not trouble


def settled(page):
    page.wait_for_selector('#list[aria-busy="false"]')
    return page


def listed(page):
    return [text.removeprefix("Item ") for text in page.locator("#list summary strong").all_text_contents()]


def svg_texts(svg):
    root = ElementTree.fromstring(svg)
    assert not {node.tag.partition("}")[2] for node in root.iter()} & {"script", "img", "image", "i", "b"}
    return {node.text for node in root.iter() if node.text}


def order(folder, tmp_path, text, score):
    """The findings for a task, when `score` gives each stimulus's score."""
    for data in folder.glob("*.csv"):
        shutil.copy(data, tmp_path)
    (tmp_path / "mine.yaml").write_text(text)

    def records(task, _):
        return [{"score": float(score(int(s.item), s.condition[0]))} for s in task.stimuli]

    (section,) = sections([read_run(make_run(tmp_path / "run", tasks=[tmp_path / "mine.yaml"], records=records))])
    return section, worst_first(section.task, section.entries[0])[1]


def test_the_browser_orders_pages_and_searches_by_keyboard(visit, report, runs):
    scores = {(line["item"], line["conditions"]["ending"]): line["score"] for line in runs[0].lines["claim"]}
    worst = sorted(map(str, range(25)), key=lambda item: scores[item, "good"] - scores[item, "bad"])
    page = visit(report)
    assert listed(page) == worst[:20]
    page.focus("#order")
    for key in ("Tab", "Tab", "Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    assert listed(page) == worst[20:]
    assert page.text_content("#status") == "Items 21 to 25 of 25"
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator("#list details[open]").count() == 2
    page.locator("#list summary").last.focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert listed(page) == worst[:20] and "page" not in page.url
    assert page.evaluate("document.activeElement === document.querySelector('#list summary')")
    page.focus("#order")
    page.keyboard.press("ArrowDown")
    assert listed(settled(page)) == worst[::-1][:20]
    page.keyboard.press("Tab")
    page.keyboard.type("W17")
    assert listed(settled(page)) == ["17"]
    page.keyboard.type("?")
    assert page.text_content("#status") == "No item matches."


def test_tokens_show_their_surprisal_and_markup_stays_text(visit, report, runs):
    page = visit(report)
    page.select_option("#order", "data")
    tokens = page.locator("#list .text").first.locator(".token")
    assert tokens.all_text_contents() == [MARKUP, " w0", " good"]
    logprobs = runs[0].tokens(runs[0].task("claim"))[0]["logprobs"]
    shown = tokens.evaluate_all("tokens => tokens.map(token => -token.dataset.surprisal)")
    assert shown == pytest.approx(logprobs, abs=0.0051)
    assert page.locator("b, i, img[onerror]").count() == 0
    assert SHOWN_NAME in page.title()
    assert "<b>described</b>" in page.text_content("#task-0")
    assert "For local use" in page.text_content("header")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 12
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_link_chooses_the_task_and_a_pair_scorer_has_no_tokens(visit, report):
    page = visit(report)
    assert "not applicable" in page.text_content("#headlines")
    assert "agreement" in page.text_content("#comparison")
    page.click("#task-1 [data-task]")
    assert len(listed(settled(page))) == 8
    assert page.locator("#list details[open] .context").text_content() == f"question {listed(page)[0]}"
    assert page.locator("#list .token").count() == 8 * 4 * 3
    page.select_option("#model", "pair")
    assert page.locator("#list .token").count() == 0
    scores = [float(text.split()[1]) for text in page.locator("#list details[open] .score").all_text_contents()]
    assert len(scores) == 4
    assert scores == sorted(scores, reverse=True)


def test_figures_follow_from_the_definitions_and_are_exported(browser, folder, report, runs):
    hostile = "img-src-x-onerror-f-x07"
    stems = ["claim-metrics", f"claim-map-{hostile}", "rated-metrics", "rated-sorted-people", "rated-conditions-people"]
    stems += [f"claim-conditions-{hostile}"]
    stems += [f"rated-{kind}-{run}" for kind in ("ratings", "sorted", "conditions") for run in (hostile, "pair")]
    files = {path.name: path.read_bytes() for path in (folder / "figures").iterdir()}
    assert set(files) == {f"{stem}.{suffix}" for stem in stems for suffix in ("svg", "png")}
    assert all(files[f"{stem}.png"].startswith(b"\x89PNG") for stem in stems)
    embedded = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', report.read_text(encoding="utf-8"))
    assert set(map(base64.b64decode, embedded)) == {files[f"{stem}.svg"] for stem in stems}
    assert text_faults(browser, {stem: files[f"{stem}.svg"].decode() for stem in stems}) == []
    texts = {stem: svg_texts(files[f"{stem}.svg"]) for stem in stems}
    assert {"claim", "People: above half", "share of items"} <= texts["claim-metrics"]
    assert {"claim", "share of items"} <= texts[f"claim-map-{hostile}"]
    assert "Grey line: chance." in files["claim-metrics.svg"].decode()
    assert {SHOWN_NAME, "<i>, a"} <= texts[f"claim-map-{hostile}"]
    cell = runs[0].result.tasks["claim"].metrics["effect"].by["first, second"]["b, z"]
    assert f"second: z; first: b; shown: {cell.value:.2f}".encode() in files[f"claim-map-{hostile}.svg"]


@pytest.mark.parametrize(
    ("metric", "first", "summary"),
    [
        ("holds: good > bad", "0", "Fails by 3"),
        ("holds: good > bad and good < 15", "24", "Fails by 6"),
        ("holds: not good > bad", "24", "Fails by 21"),
        ("holds: good > bad or good + 1 > bad", "0", "Fails by 2"),
        ("mean: bad - good", "24", "Value -21"),
    ],
)
def test_the_worst_failure_of_a_formula_is_first(folder, tmp_path, metric, first, summary):
    text = TASKS["claim"].replace("holds: bad < good", metric)
    _, found = order(folder, tmp_path, text, lambda item, ending: item - 3 if ending == "good" else 0)
    assert (found[0].item, found[0].summary, len(found)) == (first, summary, 25)


def test_the_widest_gap_from_the_ratings_is_first(folder, tmp_path):
    section, found = order(folder, tmp_path, TASKS["rated"], lambda item, n: -1 if (item, n) == (5, "3") else int(n))
    assert found[0].summary == "Rated 4: percentile 88 for people, 2 for the model"
    assert section.task.stimuli[found[0].focus].text == "reply 5 3"


def test_the_lowest_correct_candidate_is_first_and_ties_are_not_wins(folder, tmp_path):
    text = TASKS["rated"].replace("top: 1", "top: 1, headline: true")
    true_scores = {6: -1, 2: 1.5, 4: 2}
    section, found = order(folder, tmp_path, text, lambda item, n: true_scores.get(item, 9) if n == "3" else int(n))
    assert [(finding.item, finding.summary.partition("ranked ")[2]) for finding in found[:4]] == [
        ("6", "4 of 4"),
        ("2", "2 of 4"),
        ("4", "1 to 2 (tied) of 4"),
        ("0", "1 of 4"),
    ]
    *_, lines = score_figures(section, section.task)
    assert sorted(dot["rank"] for dot in lines.chart.layer[1].data["values"]) == [1] * 5 + [1.5, 2, 4]


def test_many_ratings_are_drawn_as_boxes():
    boxes = _boxes([{"rating": n / 100, "score": -n} for n in range(1001)])
    assert [box["n"] for box in boxes] == ["n=100"] * 9 + ["n=101"]
    assert [boxes[-1][key] for key in ("rating", "p5", "score", "p75")] == pytest.approx([9.5, -995, -950, -925])


def test_a_word_has_the_sum_of_its_tokens_and_the_bytes_of_a_character_share_a_piece():
    line = {"logprobs": [-1, -2, -0.5, -0.25, -4], "offsets": [[2, 4], [5, 6], [5, 6], [6, 7], [7, 7]]}
    assert _words("a bc é!", line) == [[100, 2, 2, 100], [275, 1, 1, 250, 0, 1, 25], [400, 0, 0, 400]]


@pytest.mark.slow
def test_incomplete_runs_still_give_a_report(cli, visit, folder, tmp_path):
    shutil.copy(folder / "replies.csv", tmp_path)
    (tmp_path / "gone.yaml").write_text(TASKS["rated"])
    bare = make_run(tmp_path / "bare", tasks=[folder / "claim.yaml", tmp_path / "gone.yaml"], limit=1)
    probed = make_run(tmp_path / "probed", tasks=[probe_task(folder), folder / "claim.yaml"])
    for path in (bare / "tokens.jsonl", tmp_path / "gone.yaml", tmp_path / "replies.csv"):
        path.unlink()
    done = cli("report", bare, probed, "--out", tmp_path / "new" / "report.html")
    assert done.code == 0
    assert "model (bare) is shown without token surprisals" in done.err
    assert "gone has no figures or items" in done.err
    page = visit(tmp_path / "new" / "report.html")
    assert page.locator("#task option").all_text_contents() == ["claim (partial, n=1)", "claim", "probed"]
    assert page.locator("#list .text").first.text_content().startswith(MARKUP)
    assert page.locator("#list .token, #comparison").count() == 0
    for number, name in ((1, "claim*2"), (0, "claim")):
        page.select_option("#task", index=number)
        assert f"?task={name}" == settled(page).evaluate("location.search")
        page.reload()
        assert settled(page).evaluate("document.getElementById('task').selectedIndex") == number
    page.select_option("#task", label="probed")
    assert "5 of 9 tokens right" in settled(page).locator("#list summary").first.text_content()


def probe_task(folder):
    (folder / "probed.yaml").write_text(
        "data: sentences.csv\ntext: '{{words}} {{second}}'\nprobe: {classes: {end: second}}\n"
        "metrics: {accuracy: {compute: probe_accuracy}}"
    )
    return folder / "probed.yaml"


def test_an_undefined_metric_and_a_name_that_vega_reserves_are_drawn(cli, folder, tmp_path):
    run = make_run(
        tmp_path, "constructor", [folder / "rated.yaml"], records=lambda _, rows: [{"score": 0.5}] * len(rows)
    )
    assert cli("report", run, "--out", tmp_path / "r.html", "--figures", tmp_path / "figures").code == 0
    assert {"undefined", "constructor"} <= svg_texts((tmp_path / "figures" / "rated-metrics.svg").read_bytes())


def test_another_runs_tokens_are_not_shown(folder, tmp_path, runs):
    run = make_run(tmp_path, tasks=[folder / f"{name}.yaml" for name in TASKS], seed=9)
    shutil.copy(runs[0].folder / "tokens.jsonl", run)
    for section in sections([read_run(run)]):
        assert section.entries[0].tokens is None
        assert "does not match" in section.problems[0]


def test_bad_input_is_refused(cli, folder, tmp_path, runs):
    run = shutil.copytree(runs[0].folder, tmp_path / "run")
    assert "such as report.html" in cli("report", run, "--out", run / "result.json").err
    empty = make_run(tmp_path / "empty", tasks=[folder / "claim.yaml"], kind="cross_encoder")
    assert "nothing to report" in cli("report", empty, "--out", tmp_path / "r.html").err
    assert not (tmp_path / "r.html").exists()


def test_an_exact_id_comes_first_and_the_address_holds_the_state(visit, report):
    page = visit(report)
    for sought in ("2", "Item 2"):
        page.fill("#search", sought)
        assert listed(settled(page))[0] == "2"
    assert listed(page) == ["2"]
    page.click("#task-1 [data-task]")
    settled(page).select_option("#model", "pair")
    settled(page).select_option("#order", "best")
    shown = listed(settled(page))
    page.click('nav a[href="#runs"]')
    page.go_back()
    page.reload()
    assert (settled(page).input_value("#model"), listed(page)) == ("pair", shown)
    page.go_back()
    page.wait_for_function("() => document.getElementById('order').value === 'worst'")
    assert settled(page).input_value("#model") == "pair"


def test_differences_are_marked_and_a_relative_score_shows_both_terms(visit, report, tmp_path):
    assert visit(report).locator("#list details[open] mark").all_text_contents() == ["good", "bad"]
    (tmp_path / "turns.csv").write_text("id,who\n1,Ann\n2,Bo\n")
    (tmp_path / "turns.yaml").write_text(
        "data: turns.csv\nitem: id\ncontext: 'Did {{who}} {{verb}} there?'\nresponse: \"{{who}} didn't.\"\n"
        "conditions: {verb: [go, stay]}\nscore: relative_total\nmetrics: {effect: {holds: go > stay}}"
    )
    run = read_run(make_run(tmp_path / "run", tasks=[tmp_path / "turns.yaml"]))
    write_report([run], tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.fill("#search", "bo didn\N{RIGHT SINGLE QUOTATION MARK}t")
    assert listed(settled(page)) == ["2"]
    assert page.locator("#list mark").all_text_contents() == ["go", "stay"]
    first = page.locator("#list .stimulus").first
    alone, in_context = map(float, re.findall(r"\d+\.\d+", first.locator(".terms").text_content()))
    tokens = first.locator(".token").evaluate_all("tokens => tokens.map(token => +token.dataset.surprisal)")
    assert (alone, in_context) == (8, pytest.approx(sum(tokens), abs=0.011))
    assert float(first.locator(".score").text_content().split()[1]) == pytest.approx(alone - in_context, abs=2e-4)


@pytest.fixture
def browse(visit, tmp_path, monkeypatch):
    """Opens the items of a run, in a report with no figures."""
    monkeypatch.setattr(charts, "draw", lambda wanted, **_: charts.Drawings([None] * len(wanted), None))

    def open_run(run):
        write_report([read_run(run)], tmp_path / "report.html")
        page = visit(tmp_path / "report.html")
        page.select_option("#order", "data")
        return settled(page)

    return open_run


def own_task(folder, sheet, text):
    (folder / "own.csv").write_text(sheet)
    (folder / "own.yaml").write_text(f"data: own.csv\nitem: id\n{text}")
    return [folder / "own.yaml"]


def test_only_what_the_headline_compares_is_underlined(browse, tmp_path):
    tasks = own_task(
        tmp_path,
        "id,rating\n1,1\n2,5\n",
        "text: '{{opening}} {{polarity}}, I leave at {{id}}.'\nscore: sentence_total\n"
        "conditions: {opening: {asked: 'Are you coming?', unasked: ''}, polarity: [Yes, No]}\n"
        "ratings: {columns: rating, scale: [1, 5]}\nmetrics: {fit: {contrast: asked.yes - asked.no}}",
    )
    page = browse(make_run(tmp_path / "run", tasks=tasks))
    assert page.locator("#list details[open] mark").all_text_contents() == ["Yes", "No", "Yes", "No"]
    assert "contrast is asked.yes minus asked.no" in page.text_content("#rule")
    assert "mean rating, from 1 to 5" in page.text_content("#rule")


def test_an_empty_region_has_no_score(browse, tmp_path):
    tasks = own_task(
        tmp_path,
        "id\n1\n2\n",
        "text: 'At {{id}}{{mark}} {{end}}'\nregions: {end: we left}\nconditions: {mark: {plain: '', comma: ' then'}}\n"
        "score: {slot: [mark, end]}\nmetrics: {effect: {holds: comma.end > plain.end}}",
    )
    scores = browse(make_run(tmp_path / "run", tasks=tasks)).locator("#list details[open] .score").all_text_contents()
    assert scores[0] == "score \N{EN DASH}" and all(float(score.split()[1]) < 0 for score in scores[1:])


def test_an_asked_item_shows_its_prompt_once_and_its_preview_shows_what_differs(browse, tmp_path):
    quiz = write_quiz(tmp_path, text=QUIZ.replace("  Say which", "  Think hard.\n  Now please say which"))
    rejoinder.evaluate(Answering(lambda *_: 0.2), tasks=[quiz], out=tmp_path / "run", cache=False, progress=False)
    page = browse(tmp_path / "run")
    assert page.locator("#list .snippet").all_text_contents() == [f"… {n}." for n in range(12)]
    assert page.locator("#list details[open] .context").text_content().startswith("Think hard.")
    assert page.locator("#list details[open] .text").all_text_contents() == [
        "It is odd.",
        "It is even.",
        "It is neither.",
    ]


class WordsAndAnEnd:
    """Each word costs 1 nat after a context and 3 alone, and the line break that ends the turn 0.5."""

    kind, name, fingerprint = "causal", "words", "words"

    def score(self, requests):
        for request in requests:
            words = [word.span() for word in re.finditer(r"\s*\S+", request.text)]
            logprobs = [-1.0 if request.context else -3.0] * len(words)
            yield rejoinder.Score([*logprobs, -0.5], [*words, (len(request.text), len(request.text))])


def test_a_next_turn_shows_its_speakers_its_end_and_what_its_fit_is_made_of(browse, tmp_path):
    tasks = own_task(
        tmp_path,
        "id,rating\n1,1\n2,5\n",
        "context: [Hello., 'Is it {{id}}?']\nresponse: 'Yes it is.'\nspeakers: [Ann, Bo]\nscore: fit\nratings: rating\n"
        "metrics: {agrees: {compute: spearman}, blind: {compute: spearman, measure: wrong_context}}",
    )
    rejoinder.evaluate(WordsAndAnEnd(), tasks=tasks, out=tmp_path / "run", cache=False, progress=False)
    item = browse(tmp_path / "run").locator("#list details[open]")
    assert item.locator(".context, .text").all_text_contents() == ["Bo: Hello.\nAnn: Is it 1?", "Bo: Yes it is."]
    assert item.locator(".closing").get_attribute("data-surprisal") == "0.50" and item.locator(".closing").is_visible()
    assert item.locator(".score, .terms, .wrong").all_text_contents() == [
        "score 3.0000",
        "from total surprisals of 9.5000 without the context and 3.5000 with it; tokens: 4",
        "3.0000 after a wrong context",
    ]
