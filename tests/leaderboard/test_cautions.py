"""Whatever qualifies a run's figures is said in every view of it."""

import csv
import html
import io
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from studies import replace_in, write_study
from synthetic_runs import edit_json, make_run

from rejoinder.cli.summary import summary
from rejoinder.leaderboard import read_run

SAID = (
    "weights are not pinned",
    "quantized (fp8)",
    "has been corrected since",
    "warning: Odd weights",
    "trained on the task's corpus",
    "cut to fit the model",
)


def cut(_, rows):
    return [rows[0] | {"truncated_tokens": 9}, *rows[1:]]


@pytest.fixture
def views(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(write_study(tmp_path))
    monkeypatch.setattr("rejoinder.leaderboard.charts.subprocess.run", Mock(side_effect=OSError(0, "not needed")))
    replace_in(tmp_path / "choice.yaml", "score:", "corpus: [Chats, Calls]\nscore:")
    assert cli("leaderboard", "new", "board", "--tasks", "choice.yaml").code == 0

    def shown(answer, revision, **made):
        run = make_run(tmp_path / "run", tasks=[tmp_path / "choice.yaml"], **made)
        edit_json(run / "result.json", lambda result: result.update(scoring_revision=revision))
        assert cli("submit", run, "--board", "board", "--trained-on", answer).code == 0
        (entry,) = tmp_path.glob("board/*-*")
        assert (cli("report", entry).code, cli("leaderboard", "build", "--board", "board").code) == (0, 0)
        return {
            "summary": summary(read_run(run).result, SimpleNamespace(tasks=[]), every_metric=False),
            "table": cli("table", entry).out,
            "csv": cli("table", entry, "--format", "csv").out,
            "compare": cli("compare", entry, entry).out,
            "methods": cli("methods", entry).out,
            "report": html.unescape((tmp_path / "report.html").read_text()),
            "site": html.unescape((tmp_path / f"site/models/{entry.name}.html").read_text()),
        }

    return shown


def test_every_view_has_every_caution(cli, views):
    served = {"model_id": "openai:m", "engine": "served", "commit": None, "options": {"quantization": "fp8"}}
    found = views("yes", 1, records=cut, warnings=["Odd weights."], training={"corpus": ["calls"]}, **served)
    assert [(view, words) for view, text in found.items() for words in SAID if words not in text] == []
    assert (
        "served, not pinned, quantized (fp8), scoring corrected" in cli("leaderboard", "show", "--board", "board").out
    )


@pytest.mark.parametrize(
    ("answers", "expected"), [(["Calls=yes", "no"], "yes"), (["Calls=no", "unknown"], "unknown"), (["no"], "no")]
)
def test_training_on_one_of_a_task_s_corpora_is_training_on_the_task(cli, views, tmp_path, answers, expected):
    run = make_run(tmp_path / "run", tasks=[tmp_path / "choice.yaml"])
    assert cli("submit", run, "--board", "board", *(f"--trained-on={answer}" for answer in answers)).code == 0
    (row,) = csv.DictReader(io.StringIO(cli("leaderboard", "show", "--board", "board", "--format", "csv").out))
    assert row["choice_trained_on"] == expected


def test_the_submitters_answer_alone_marks_an_entry(views):
    found = views("yes", 99)
    assert {view: [words for words in SAID if words in text] for view, text in found.items()} == {
        view: [] if view == "summary" else ["trained on the task's corpus"] for view in found
    }
