"""The figures that are known of each set of judgments come out of our rows."""

import csv
from collections import Counter
from statistics import fmean

import pytest
from scipy import stats

from rejoinder.tasks import load_named, load_task

pytestmark = pytest.mark.usefixtures("published_data")


def test_iqap_raters_agree_with_the_majority():
    stimuli = load_task("indirect_answers_iqap").stimuli[::4]
    yes_shares = [fmean(rating > 0 for rating in stimulus.ratings) for stimulus in stimuli]
    assert (len(stimuli), {len(stimulus.ratings) for stimulus in stimuli}) == (215, {30})
    assert fmean(max(share, 1 - share) for share in yes_shares) == pytest.approx(0.929, abs=5e-4)


def test_circa_judgments_match_the_majority():
    rows = load_named("circa").rows
    matches = [judgment == row["majority"] for row in rows if row["majority"] for judgment in row["judgments"]]
    assert (len(rows), fmean(matches)) == (3427, pytest.approx(0.866, abs=5e-4))


def test_ruis_raters_find_the_intended_answer():
    rows = load_named("ruis2023").rows
    matches = [judgment == row["intended"] for row in rows for judgment in row["judgments"]]
    assert (len(rows), fmean(matches)) == (600, pytest.approx(0.862, abs=5e-4))


def test_scalar_ratings_correlate_with_the_authors_surprisals(published_data):
    with (published_data / "scalar/bert-base-uncased_all.csv").open(encoding="utf-8") as file:
        surprisals = {row["Item"]: float(row["surprisal_at_strong"]) for row in csv.DictReader(file)}
    rows = load_named("scalar").rows
    pairs = [(surprisals[row["id"]], fmean(map(float, row["ratings"]))) for row in rows]
    assert (len(rows), stats.pearsonr(*zip(*pairs, strict=True))[0]) == (1362, pytest.approx(-0.400, abs=5e-4))


@pytest.mark.parametrize(("code", "verbs"), [("en", 246), ("es", 61), ("it", 40), ("zh", 49)])
def test_implicit_causality_has_the_authors_sentences(published_data, code, verbs):
    with (published_data / f"implicit_causality/IC_mismatch_{code.upper()}.csv").open(encoding="utf-8") as file:
        theirs = {
            row["sent"]: (row["isHigh "], float(row["bias"])) for row in csv.DictReader(file) if row["item"] == "0"
        }
    task = load_task("implicit_causality" if code == "en" else f"implicit_causality_{code}")
    own = [stimulus for stimulus in task.stimuli if stimulus.condition[1] == "own"]
    assert task.item_count == verbs
    assert {s.text: ("1" if s.condition[2] == "subject" else "0", *s.ratings) for s in own} == theirs


@pytest.mark.parametrize(("code", "turns", "reliability"), [("en", 6150, 0.87), ("ja", 1650, 0.96)])
def test_dbdc3_reliability(tmp_path, code, turns, reliability):
    assert len(load_named(f"dbdc3/{code}").rows) == turns
    (tmp_path / "all.yaml").write_text(
        f"data: dbdc3/{code}\nwhere: {{split: eval}}\nitem: id\ntext: '{{{{id}}}}'\nscore: sentence_total\n"
        "ratings: {columns: judgments, labels: {O: 1, T: 0.5, X: 0}}\nmetrics: {m: {compute: ceiling}}"
    )
    assert load_task(tmp_path / "all.yaml").metrics["m"].statistic([]).value ** 2 == pytest.approx(
        reliability, abs=0.015
    )


def test_a_longer_german_story_makes_the_first_question_less_expected():
    rows = load_named("toennis2022").rows
    assert Counter(len(row["ratings"]) for row in rows) == {39: 160}
    means = [
        fmean(float(x) for row in rows if (row["id"], row["context_length"]) == ("pq1", length) for x in row["ratings"])
        for length in ("c1", "c3")
    ]
    assert means == pytest.approx([73.5, 44.2], abs=0.05)
