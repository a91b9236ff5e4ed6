"""What a report shows of people: their scale, their means, and their figure in each group."""

import statistics

import pytest
from figure_bounds import text_faults
from questions import Answering, write_quiz
from scipy import stats
from synthetic_runs import make_run

import rejoinder
from rejoinder.leaderboard import charts, read_run
from rejoinder.leaderboard.reports.breakdown_figures import breakdown_figures
from rejoinder.leaderboard.reports.condition_figures import condition_figures
from rejoinder.leaderboard.reports.figure_parts import PEOPLE, standing_alone
from rejoinder.leaderboard.reports.score_figures import score_figures
from rejoinder.leaderboard.reports.sections import sections
from rejoinder.leaderboard.reports.yardsticks import in_groups

LABELS = {"awful": 1, "so-so": 2, "fine by me": 4}
RATED = """
data: sheet.csv
item: id
conditions: {kind: '{{kind}}'}
context: 'question {{id}}'
response: 'reply {{id}} {{kind}}'
ratings: {columns: [ann, bo, cy], aggregate: median, labels: {awful: 1, so-so: 2, fine by me: 4}, anchors: {great: 4}}
score: relative
metrics: {agreement: {compute: spearman, chance: 0, human: ceiling, by: topic}, ceiling: {compute: ceiling}}
"""
ASKED = """
data: sheet.csv
item: id
prompt: "Question {{id}}?\\n{{options}}\\nAnswer:"
options: '{{choices}}'
correct: {option: '1'}
ratings: chosen
metrics: {right: {compute: accuracy, chance: 3/8, human: people, by: topic}, people: {compute: people_accuracy}}
"""


def section_of(folder, text, rows):
    (folder / "sheet.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    (folder / "mine.yaml").write_text(text)
    (section,) = sections([read_run(make_run(folder / "run", tasks=[folder / "mine.yaml"]))], with_tokens=False)
    return section


def answers(item, kind):
    names = list(LABELS)
    lowest = 1 if kind == "direct" else 0
    return [names[lowest + (item % step == 0)] for step in (2, 3, 5)]


def rated_rows(items):
    rows = [(n, kind, "ab"[n // 12], *answers(n, kind)) for n in items for kind in ("direct", "odd")]
    return [("id", "kind", "topic", "ann", "bo", "cy"), *rows]


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    return section_of(tmp_path_factory.mktemp("rated"), RATED, rated_rows(range(24)))


def test_peoples_means_by_condition_are_drawn(rated):
    people, _ = condition_figures(rated, rated.task)
    drawn = {row["level"]: row for row in people.chart.layer[-1].data["values"]}
    means = [statistics.fmean(LABELS[answer] for answer in answers(item, "odd")) for item in range(24)]
    expected = [statistics.fmean(means), *stats.ttest_1samp(means, 0).confidence_interval()]
    assert [drawn["odd"][key] for key in ("value", "low", "high")] == pytest.approx(expected)


def test_texts_that_only_share_a_rating_get_no_means_of_people(tmp_path):
    text = (
        "data: sheet.csv\nitem: id\ntext: '{{id}} {{form}}'\nconditions: {form: [sure, never]}\nratings: rating\n"
        "score: sentence_total\nmetrics: {fit: {contrast: sure - never}}"
    )
    section = section_of(tmp_path, text, [("id", "rating"), *((n, n % 5) for n in range(12))])
    assert [figure.subject for figure in condition_figures(section, section.task)] == ["model"]
    (scatter,) = score_figures(section, section.task)
    assert "An item's contrast is sure minus never" in scatter.caption and "total log-probability" in scatter.caption


@pytest.mark.slow
def test_the_scatter_has_the_whole_scale_with_its_labels_and_a_colour_for_each_condition(browser, rated):
    (scatter,) = score_figures(rated, rated.task)
    points = scatter.chart.to_dict(validate=False)["layer"][0]["encoding"]
    assert points["color"]["scale"]["domain"] == ["direct", "odd"]
    figures = [scatter, *breakdown_figures(rated, rated.task)]
    drawings, _ = charts.draw([standing_alone(rated, figure) for figure in figures])
    for text in ("1: awful", "4: great", "people's median rating, from 1 to 4"):
        assert f">{text}<" in drawings[0].svg
    assert text_faults(browser, {figure.kind: each.svg for figure, each in zip(figures, drawings, strict=True)}) == []


def test_a_groups_ceiling_is_that_of_a_task_with_only_its_items(rated, tmp_path):
    alone = section_of(tmp_path, RATED, rated_rows(range(12, 24))).entries[0].result.metrics["ceiling"].value
    (figure,) = breakdown_figures(rated, rated.task)
    (ticks,) = (layer for layer in figure.chart.layer if layer.mark.color == PEOPLE)
    first, second = ticks.data["values"]
    assert (second["group"], second["value"]) == ("b (n=24)", pytest.approx(alone))
    assert first["value"] != pytest.approx(alone) and "noise ceiling in each group" in figure.caption


def asked(folder):
    rejoinder.evaluate(
        Answering(lambda *_: 0.25), tasks=[folder / "quiz.yaml"], out=folder / "run", cache=False, progress=False
    )
    (section,) = sections([read_run(folder / "run")])
    return section


def test_each_group_of_questions_has_its_own_chance_and_people(tmp_path):
    groups = {"two": ("yes\nno", "[1, 1, 1, 2]"), "four": ("red\nblue\ngreen\ngrey", "[1, 2, 3, 1, 4]")}
    rows = [
        f'{topic}{n},{topic},"{choices}","{chosen}"\n' for n in range(4) for topic, (choices, chosen) in groups.items()
    ]
    (tmp_path / "sheet.csv").write_text("id,topic,choices,chosen\n" + "".join(rows))
    (tmp_path / "quiz.yaml").write_text(ASKED)
    section = asked(tmp_path)
    found = in_groups(section.task, section.entries[0], section.task.metrics["right"], "topic")
    assert found == {"two": pytest.approx((1 / 2, 3 / 4)), "four": pytest.approx((1 / 4, 2 / 5))}
    (figure,) = breakdown_figures(section, section.task)
    assert "Grey: chance in each group. Blue: people in each group." in figure.caption


def test_options_are_named_by_their_texts_beside_peoples_shares(tmp_path):
    section = asked(write_quiz(tmp_path).parent)
    people, _ = condition_figures(section, section.task)
    shares = {row["level"]: row["value"] for row in people.chart.layer[-1].data["values"]}
    assert shares == pytest.approx({"odd": 3 / 8, "even": 3 / 8, "neither": 1 / 4})
    assert "It is odd." in people.chart.to_dict(validate=False)["layer"][-1]["encoding"]["x"]["axis"]["labelExpr"]
