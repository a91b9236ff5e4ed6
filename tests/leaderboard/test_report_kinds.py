"""The report with every kind of model and task, and what its plots are drawn from."""

import statistics

import pytest
from figure_bounds import text_faults
from scipy import stats
from studies import Seeded, write_study
from synthetic_runs import make_run

import rejoinder
from rejoinder.leaderboard import charts, read_run
from rejoinder.leaderboard.reports import write_report
from rejoinder.leaderboard.reports.breakdown_figures import breakdown_figures
from rejoinder.leaderboard.reports.condition_figures import condition_figures
from rejoinder.leaderboard.reports.estimates import overall_rows
from rejoinder.leaderboard.reports.plain_words import column_in_words
from rejoinder.leaderboard.reports.sections import sections
from rejoinder.leaderboard.reports.wording import run_labels
from rejoinder.tasks import load_suite, load_task

SENTENCES = "data: sheet.csv\nitem: id\ntext: '{{id}} {{frame}} {{form}}'\n"
TASKS = {
    "claim": SENTENCES + "conditions: {form: [good, bad]}\nscore: {causal: sentence_total, masked: {slot: form}}\n"
    "metrics: {effect: {holds: good > bad, by: frame, chance: 0.5}}",
    "judged": SENTENCES + "conditions: {form: [sure, never, cut]}\nscore: sentence_total\nratings: rating\n"
    "metrics: {fit: {contrast: sure - never, blind: unseen, chance: 0}, unseen: {contrast: cut - never}}",
    "probed": "data: sheet.csv\ntext: '{{id}} {{frame}}'\nprobe: {classes: {end: frame}}\n"
    "metrics: {accuracy: {compute: probe_accuracy}, position: {compute: position_accuracy}}",
}


@pytest.fixture
def study(tmp_path):
    (tmp_path / "sheet.csv").write_text("id,frame,rating\n" + "".join(f"{n},f{n % 4},{n % 7}\n" for n in range(24)))
    for name, text in TASKS.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    return write_study(tmp_path)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(charts, "draw", lambda wanted, **_: charts.Drawings([None] * len(wanted), None))


def test_three_kinds_of_model_fit_a_phone_and_a_page(browser, study):
    tasks = [study / f"{name}.yaml" for name in (*TASKS, "choice")]
    kinds = ("causal", "masked", "cross_encoder")
    runs = [
        read_run(make_run(study / kind, f"lab/a-model-that-is-{kind}", tasks, seed=n, kind=kind))
        for n, kind in enumerate(kinds)
    ]
    figures = {
        path.stem.replace("a-model-that-is-", "") for path in write_report(runs, study / "r.html", study / "figures")
    }
    assert {"claim-by-frame", "claim-conditions-masked", "judged-ratings-masked", "probed-metrics"} <= figures
    assert text_faults(browser, {path.stem: path.read_text("utf-8") for path in study.glob("figures/*.svg")}) == []
    page = browser.new_page(viewport={"width": 390, "height": 700})
    page.goto((study / "r.html").as_uri())
    headlines = page.text_content("#headlines")
    assert f"blind {runs[1].result.tasks['judged'].metrics['unseen'].value:.3f}" in headlines
    assert "by position alone 0.667" in headlines and headlines.count("not applicable") == 3
    assert "Share of items for which good > bad holds" in headlines
    assert page.locator("#comparison").count() == 0
    for task in range(4):
        page.select_option("#task", index=task)
        page.wait_for_selector('#list[aria-busy="false"]')
        assert page.text_content("#status") == "Items 1 to 20 of 24"
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details.metrics[open]").count() == 4
    overflowing = (
        "[...document.querySelectorAll('html, .scroll')].filter(box => box.scrollWidth > box.clientWidth).length"
    )
    assert page.evaluate(overflowing) == 0
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1000})  # A4, less margins of 1 cm.
    assert page.evaluate(overflowing) == 0
    page.close()


def test_each_verdict_is_shown(study, no_figures):
    wins = {"a": (range(20), ()), "b": ((), range(20)), "luck": (range(6), ()), "same": ((0,), (1,)), "few": ((0,), ())}
    for name in wins:
        (study / f"{name}.yaml").write_text(TASKS["claim"] + ("\ncluster: frame" if name == "few" else ""))

    files = [study / f"{name}.yaml" for name in wins]

    def run(side):
        def records(task, _):
            won = wins[task.name][side]
            right = [(int(s.item) in won) == (s.condition == ("good",)) for s in task.stimuli]
            return [{"score": -1.0 if is_right else -2.0, "tokens": 3} for is_right in right]

        return read_run(
            make_run(study / f"run{side}", "m", files, records=records, dtype=("float32", "bfloat16")[side])
        )

    with pytest.warns(UserWarning, match="without token surprisals"):
        write_report([run(0), run(1)], study / "r.html")
    cells = (study / "r.html").read_text(encoding="utf-8").split('data-label="Verdict">')[1:]
    verdicts = [cell.partition("<")[0] for cell in cells]
    assert verdicts == [
        "m (float32) higher",
        "m (bfloat16) higher",
        "only before correction",
        "no difference found",
        "not tested",
    ]


def test_a_long_name_leaves_room_for_what_differs(study):
    runs = [
        read_run(
            make_run(study / start, "lab/SmolLM2-135M-Instruct", [study / "claim.yaml"], options={"start_token": start})
        )
        for start in ("auto", "none")
    ]
    assert run_labels(runs) == [f"SmolLM2-135M-Instruct (start_token={start})" for start in ("auto", "none")]


def test_the_overall_score_is_shown(study, no_figures):
    result = rejoinder.evaluate(Seeded("a"), suite=study / "study.yaml", out=study / "run")
    write_report([read_run(study / "run")], study / "r.html")
    row = (study / "r.html").read_text(encoding="utf-8").partition("overall: study")[2].partition("</tr>")[0]
    assert f"{result['overall']['study']['value']:.3f}" in row


def test_a_full_run_that_stores_no_overall_score_gets_one(published_data, tmp_path):
    counted = list(load_suite("standard").overall)
    run = read_run(make_run(tmp_path / "full", tasks=counted, limit=8))
    (row,) = overall_rows(sections([run], with_tokens=False))
    headlines = [run.result.tasks[name].metrics[run.result.tasks[name].headline] for name in counted]
    expected = statistics.fmean((each.value - each.chance) / (1 - each.chance) for each in headlines)
    assert not run.result.overall
    assert (row.name, row.by_run["model"].value) == ("overall: standard (partial)", pytest.approx(expected))
    assert not read_run(make_run(tmp_path / "part", tasks=counted[1:], limit=8)).overall_weights


def test_regions_are_in_order_with_the_runs_own_sign_and_intervals_over_clusters(tmp_path):
    regions = {"plain": ["start", "verb", "end"], "comma": ["start", "verb", "mark", "end"]}
    rows = [f"{n},{n // 3},{form},{region}\n" for n in range(24) for form in regions for region in regions[form]]
    (tmp_path / "sheet.csv").write_text("id,frame,form,region\n" + "".join(rows))
    (tmp_path / "path.yaml").write_text(
        "data: sheet.csv\nitem: id\ncluster: frame\ntext: '{{id}} {{form}} {{region}}'\nscore: sentence_total\n"
        "conditions: {form: '{{form}}', region: '{{region}}'}\nmetrics: {effect: {holds: comma.end > plain.end}}"
    )

    def without_verb(task, records):
        pairs = zip(task.stimuli, records, strict=True)
        return [{"score": 0.0, "tokens": 0} if s.condition == ("plain", "verb") else record for s, record in pairs]

    runs = [
        read_run(make_run(tmp_path / f"r{n}", f"m{n}", [tmp_path / "path.yaml"], seed=n, records=without_verb))
        for n in (0, 1)
    ]
    (section,) = sections(runs, with_tokens=False)
    first, second = condition_figures(section, section.task)
    _, line, dots = first.chart.to_dict(validate=False)["layer"]
    assert (line["mark"]["type"], dots["encoding"]["x"]["scale"]["domain"]) == ("line", regions["comma"])
    assert dots["encoding"]["y"]["scale"] == second.chart.to_dict(validate=False)["layer"][2]["encoding"]["y"]["scale"]
    assert dots["encoding"]["y"]["scale"]["reverse"] and dots["encoding"]["y"]["title"] == ["total log-probability"]
    drawn = {(row["series"], row["level"]): row for row in first.chart.layer[2].data["values"]}
    assert ("plain", "verb") not in drawn and "Empty regions" in first.caption
    ends = [line["score"] for line in runs[0].lines["path"] if line["conditions"] == {"form": "comma", "region": "end"}]
    frames = [statistics.fmean(ends[start : start + 3]) for start in range(0, 24, 3)]
    expected = [statistics.fmean(ends), *stats.ttest_1samp(frames, 0).confidence_interval()]
    assert [drawn["comma", "end"][key] for key in ("value", "low", "high")] == pytest.approx(expected)


def test_a_breakdown_is_drawn_for_every_run(study):
    runs = [read_run(make_run(study / f"r{n}", f"m{n}", [study / "claim.yaml"], seed=n)) for n in (0, 1)]
    (section,) = sections(runs)
    (figure,) = breakdown_figures(section, section.task)
    drawn = {(row["series"], row["group"]): row["value"] for row in figure.chart.layer[-1].data["values"]}
    score = {(int(line["item"]), line["conditions"]["form"]): line["score"] for line in runs[1].lines["claim"]}
    expected = statistics.fmean(score[item, "good"] > score[item, "bad"] for item in range(2, 24, 4))
    assert (len(drawn), drawn["m1", "f2 (n=6)"]) == (8, pytest.approx(expected))


def test_a_column_is_named_by_its_part_in_the_design():
    spec = load_task("bundled_target_preference").spec
    assert [column_in_words(spec, name) for name in ("verb1", "subj")] == ["embedded aux (verb1)", "subj"]
