"""`rejoinder methods` says what a result records, and nothing else."""

import html
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from studies import Seeded, replace_in, write_study
from synthetic_runs import edit_json, make_run
from typesetting import compiled

import rejoinder
from rejoinder.leaderboard.paper.references import entries_of_citation
from rejoinder.tasks import load_task

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0" / "run"


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path / "study")


def paragraph(cli, run):
    done = cli("methods", run)
    assert done.code == 0, done.err
    return done.out.partition("\n")[0]


def test_what_is_recorded_is_stated(cli, study, tmp_path):
    def cut(_, rows):
        return [rows[0] | {"truncated_tokens": 9}, *rows[1:]]

    options = {"format": "chat", "system": "Be brief.", "quantization": "fp8"}
    tasks = [study / "agreement.yaml", study / "choice.yaml"]
    run = make_run(
        tmp_path / "run", tasks=tasks, limit=5, records=cut, options=options, dtype="bfloat16", commit="f" * 40
    )
    edit_json(run / "result.json", lambda result: result["tasks"]["agreement"].update(start_token="<s>"))
    text = paragraph(cli, run)
    for expected in (
        "lab/model (commit ffffffffffff), a causal language model with 1,000,000 parameters",
        "quantized (fp8)",
        "in bfloat16",
        "chat template",
        'The system prompt was "Be brief."',
        r'In agreement, each text followed the start token "\<s>"',
        "In agreement, a text was scored by its total log-probability",
        "In choice, a response was scored by its total surprisal",
        "sample of 5 items with 10 stimuli",
        "is PARTIAL",
        "1 stimulus was cut",
        "jackknife",
        "under 8 independent",
    ):
        assert expected in text


def test_the_cuts_of_a_dialogue_are_stated(cli, study, tmp_path):
    task = study / "choice.yaml"
    assert "cut to" not in paragraph(cli, make_run(tmp_path / "whole", tasks=[task]))
    replace_in(task, "score:", "speakers: [A, B]\ncontext_turns: 2\nturn_words: 7\nscore:")
    text = paragraph(cli, make_run(tmp_path / "cut", tasks=[task]))
    for expected in ("its last 2 turns", "its last 7 words", "its first 7 words", "ended the response's line"):
        assert expected in text
    shown = cli("tasks", "show", task).out
    assert "Turns kept  the last 2" in shown and "Words kept  a turn's last 7" in shown


def test_what_is_not_recorded_is_not_stated(cli, study, tmp_path):
    rejoinder.evaluate(Seeded("mine"), suite=study / "study.yaml", out=tmp_path / "run")
    done = cli("methods", tmp_path / "run")
    for absent in ("commit", "parameters", "unknown", "start token", "quantized", "chat", "partial", "masked", "Hub"):
        assert absent not in done.out
    assert "agreement (0.25) and choice (0.75)" in done.out
    assert "adapter of your own" in done.err and "agreement has no `citation`" in done.err


def test_each_kind_of_model_gets_its_own_way_of_scoring(cli, study, tmp_path):
    tasks = ["bundled_target_preference", study / "choice.yaml"]
    options = {"pll": "within_word_l2r"}
    masked = paragraph(cli, make_run(tmp_path / "m", tasks=tasks, kind="masked", options=options, limit=9))
    assert "log-probability of its part aux" in masked and "Kauf & Ivanova (2023)" in masked
    assert "items with the same pair formed a cluster" in masked
    pair = paragraph(cli, make_run(tmp_path / "p", tasks=tasks, kind="cross_encoder"))
    assert "surprisal" not in pair and "could not do bundled_target_preference" in pair


def test_html_stays_text_in_markdown(cli, study, tmp_path):
    live = r"<img src=x> \<b>a</b> [link](http://example.org)"
    task = study / "agreement.yaml"
    task.write_text(
        task.read_text().replace("0.5}", f"0.5, human: '{live}', description: '{live}'}}\ncitation: '{live}'")
    )
    assert cli("leaderboard", "new", study / "board", "--tasks", task).code == 0
    run = make_run(tmp_path / "run", tasks=[task], options={"quantization": live})
    assert cli("submit", run, "--board", study / "board").code == 0
    show = ("leaderboard", "show", "--board", study / "board", "--format", "markdown")
    for command in (("methods", run), ("table", run, "--by", "group"), show):
        page = MarkdownIt("commonmark").enable("table").render(cli(*command).out)
        assert html.escape(live) in page and not re.search("<img|<b>|<a ", page), command


def test_a_run_of_the_first_release(cli):
    done = cli("methods", RELEASED)
    assert "start token" not in done.out and "recorded no start token" in done.err
    assert "jackknife" in done.out and "derived again from the stored scores" in done.out


def test_only_checked_papers_get_a_title():
    (own,) = entries_of_citation("Smith & Wu (2020), CogSci.")
    assert own.bibtex.splitlines()[1:] == [r"  key = {Smith \& Wu},", r"  note = {Smith \& Wu (2020), CogSci.},", "}"]
    paper, rest = entries_of_citation(load_task("bundled_ellipsis").spec.citation)
    assert paper.key == "kim2022" and rest.citation.startswith("Model-written items")


@pytest.mark.slow
def test_the_paragraph_and_its_bibtex_compile(cli, study, tmp_path):
    task = study / "agreement.yaml"
    citation = """citation: 'Tönnis & O_Neil (2020), 100% {open @misc, #1 $ ~^ \\x "猫", 😀.'\n"""
    task.write_text(task.read_text() + citation, encoding="utf-8")
    tasks = [task, "bundled_target_preference"]
    run = make_run(tmp_path / "run", "l_b/m&5%}", tasks, kind="masked", limit=9, options={"pll": "within_word_l2r"})
    body, bibliography = (cli("methods", run, "--format", style).out for style in ("latex", "bibtex"))
    text = " ".join(compiled(tmp_path, body, bibliography).split())
    assert text.count("m&5%}") == 2
    assert "100% {open @misc, #1 $" in text and "“No, they did not”: Dialogue" in text
