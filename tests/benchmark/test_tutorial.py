"""The tutorial, run from its own code blocks."""

import csv
import re
from pathlib import Path

import manual
import pandas as pd
import pytest
from scipy.stats import spearmanr, ttest_rel

DECIMAL = re.compile(r"[-+]?\d+\.\d{3}")


def assert_shows(printed, shown):
    """Another processor may round the last digit in the other direction."""
    wording = [" ".join(DECIMAL.sub("N", text).split()) for text in (printed, shown)]
    assert wording[1] in wording[0]
    found, expected = ([float(number) for number in DECIMAL.findall(text)] for text in (printed, shown))
    assert found[-len(expected) :] == pytest.approx(expected, abs=0.002)


@pytest.mark.downloads
@pytest.mark.slow
def test_the_tutorial_gives_what_it_shows(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual.write_files("tutorial")
    printed = []
    for block in manual.blocks("tutorial", "sh"):
        finished = [cli(*command) for command in manual.commands(block)]
        assert [step.code for step in finished] == [0] * len(block.splitlines()), finished
        printed.append("\n".join(step.out for step in finished))

    checked, ran, _, compared, paper = printed
    shown_check, shown_run, shown_comparison = manual.blocks("tutorial", "text")
    assert checked == shown_check
    assert_shows(ran, shown_run)
    assert_shows(compared, shown_comparison)
    text = manual.page("tutorial")
    assert re.search(r"^> (.*)", text, re.MULTILINE)[1] in paper
    assert Path(re.search(r"`(figures/.*?)`", text)[1]).is_file()

    # What the page says that the figures are, from the raw export and with none of our statistics.
    with Path("export.csv").open(newline="") as file:
        attentive = [row for row in csv.DictReader(file) if row["attention"] == "1"]
    rows = pd.read_csv("ratings.csv", encoding="utf-8-sig").query("model == 'distilbert/distilgpt2'")
    scores = rows.groupby(["type", "item"])["score"].first()
    ratings = [sum(int(row[f"{kind}_{item}"]) for row in attentive) for kind, item in scores.index]
    assert f"alignment {spearmanr(scores, ratings).statistic:.3f}" in " ".join(ran.split())
    test = ttest_rel(scores["indirect"], scores["unrelated"])
    low, high = test.confidence_interval()
    advantage = (scores["indirect"] - scores["unrelated"]).mean()
    assert f"by {advantage:.2f} (95% CI [{low:.2f}, {high:.2f}], p = {f'{test.pvalue:.3f}'[1:]})" in text
