"""What a model's page gives under "Repeat the run" gets that entry's scores."""

import html
import json
import re
import shlex
from types import SimpleNamespace

import pytest
from studies import write_study

from rejoinder.leaderboard import read_run
from rejoinder.leaderboard.board import accepted_board
from rejoinder.leaderboard.editions import builtin_edition
from rejoinder.leaderboard.site.commands import run_command

pytestmark = [pytest.mark.slow, pytest.mark.downloads]


def scores_of(folder):
    lines = [line for lines in read_run(folder).lines.values() for line in lines]
    return {(line["task"], line["item"], json.dumps(line["conditions"])): line.get("score") for line in lines}


def test_the_command_on_a_page_gets_the_entrys_scores(cli, tiny_causal, tmp_path, monkeypatch):
    monkeypatch.chdir(write_study(tmp_path / "lab"))
    run = ("run", tiny_causal, "--suite", "study.yaml")
    for command in (
        ("leaderboard", "new", "board", "--suite", "study.yaml"),
        (*run, "--out", "plain"),
        (*run, "--out", "first", "--start-token", "It's $5", "--dtype", "bfloat16"),
        ("submit", "first", "--board", "board"),
        ("leaderboard", "build", "--board", "board"),
    ):
        assert cli(*command).code == 0
    (page,) = (tmp_path / "lab/site/models").iterdir()
    markup = re.search(r'<pre id="run-command">(.*?)</pre>', page.read_text(encoding="utf-8"), re.DOTALL)[1]
    command = html.unescape(re.sub("<[^>]+>", "", markup))
    command = command.replace("MODEL_FOLDER", shlex.quote(str(tiny_causal))).replace("BOARD", "board")
    assert cli(*shlex.split(command)[1:], "--no-cache", "--out", "again").code == 0
    assert scores_of("again") == scores_of(f"board/{page.stem}") != scores_of("plain")


def test_an_accepted_entrys_command_gets_its_scores(cli, published_data, tmp_path):
    folder = next(accepted_board().glob("all-minilm-l6-v2-*"))
    command = run_command(SimpleNamespace(result=read_run(folder).result), builtin_edition())
    done = cli(*shlex.split(command)[1:], "--limit", "2", "--no-cache", "--out", tmp_path / "again")
    assert done.code == 0, done.err
    again, stored = scores_of(tmp_path / "again"), scores_of(folder)
    assert {task for task, *_ in again} == {task for task, *_ in stored}
    assert again == pytest.approx({key: stored[key] for key in again}, abs=1e-4)
