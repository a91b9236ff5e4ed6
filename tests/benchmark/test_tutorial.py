"""The tutorial, run from its own code blocks."""

import csv
import re
import shlex
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
DECIMAL = re.compile(r"-?\d+\.\d{3}")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


@pytest.mark.downloads
def test_the_tutorial_gives_what_it_shows(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("answers.csv").write_text(*blocks("csv"), encoding="utf-8")
    Path("answers.yaml").write_text(*blocks("yaml"), encoding="utf-8")
    printed = []
    for block in blocks("sh"):
        finished = [cli(*shlex.split(command.removeprefix("rejoinder "))) for command in block.splitlines()]
        assert [step.code for step in finished] == [0] * len(finished), finished
        printed.append("\n".join(step.out for step in finished))

    shown_check, shown_runs = blocks("text")
    assert printed[0] == shown_check
    found, shown = ([float(number) for number in DECIMAL.findall(text)] for text in (printed[1], shown_runs))
    assert len(shown) == 34
    assert found == pytest.approx(shown, abs=0.002)
    assert "(causal," in printed[1] and "(masked," in printed[1]

    with Path("scores.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [(row["model"], row["item"], row["question"], row["answer"]) for row in csv.DictReader(file)]
    assert len(cells) == len(set(cells)) == 2 * 6 * 2 * 2
