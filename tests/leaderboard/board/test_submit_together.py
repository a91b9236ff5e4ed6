"""Submissions that overlap, or are killed, lose nothing that was reported as saved."""

import json
import multiprocessing
import os
import signal
import sys
from pathlib import Path

import pytest
from synthetic_runs import make_run

from rejoinder.cli import main
from rejoinder.leaderboard import read_run

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork")]

TASK = """
data: items.csv
text: 'The {{noun}} {{verb}} in room %d.'
conditions: {verb: [is, are]}
score: sentence_total
corpus: Corpus %d
metrics: {agrees: {holds: is > are, chance: 0.5}}
"""
FORK = multiprocessing.get_context("fork")


@pytest.fixture
def tasks(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("items.csv").write_text("noun\ncat\ndog\n")
    files = [Path(f"t{number}.yaml") for number in range(21)]
    for number, file in enumerate(files):
        file.write_text(TASK % (number, number))
    assert cli("leaderboard", "new", "board", "--tasks", ",".join(map(str, files))).code == 0
    return files


def submit(start, arguments, fatal_rename):
    """In a process of its own, which is killed just after its rename of that number."""
    rename, done = Path.rename, []

    def renaming(path, target):
        done.append(rename(path, target))
        if len(done) == fatal_rename:
            os.kill(os.getpid(), signal.SIGKILL)

    Path.rename = renaming
    sys.argv = ["rejoinder", "submit", "--board", "board", "--trained-on", "no", *map(str, arguments)]
    start.wait()
    main()


def exit_codes(*jobs):
    start = FORK.Barrier(len(jobs))
    processes = [FORK.Process(target=submit, args=(start, *job)) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join(300)
    return [process.exitcode for process in processes]


def test_twenty_additions_at_once_with_kills_among_them(cli, tasks):
    first, *runs = (make_run(f"run{number}", tasks=[task], seed=number) for number, task in enumerate(tasks))
    assert cli("submit", first, "--board", "board", "--trained-on", "yes").code == 0
    fatal_renames = [None, 1, None, 2] * 5
    codes = exit_codes(*(([run, "--add"], fatal) for run, fatal in zip(runs, fatal_renames, strict=True)))
    assert codes == [0, -signal.SIGKILL] * 10
    assert "1 verified, 0 refused" in cli("verify", "board").out
    assert cli("submit", first, "--board", "board", "--add").code == 0
    (entry,) = Path("board").glob("*-*")
    scores, answers = read_run(entry).lines, json.loads((entry / "entry.json").read_bytes())["trained_on"]
    for number in (0, *range(1, 21, 2)):
        assert scores[f"t{number}"] == read_run(f"run{number}").lines[f"t{number}"]
        assert answers[f"Corpus {number}"] == ("no" if number else "yes")


def test_an_entry_outlives_a_kill_between_the_renames(cli, tasks):
    first, second = (make_run(task.stem, tasks=[task]) for task in tasks[:2])
    assert exit_codes(([first], None)) == [0]
    assert exit_codes(([second, "--add"], 1)) == [-signal.SIGKILL]
    assert "1 verified, 0 refused" in cli("verify", "board").out
    assert cli("submit", second, "--board", "board", "--add", "--trained-on", "no").code == 0
    (entry,) = Path("board").glob("*-*")
    assert list(read_run(entry).result.tasks) == ["t0", "t1"]


def test_only_one_of_several_gets_a_name(cli, tasks):
    runs = [make_run(f"run{seed}", f"lab/model{seed}", tasks[:1], seed=seed) for seed in range(4)]
    assert sorted(exit_codes(*(([run, "--name", "Ours"], None) for run in runs))) == [0, 1, 1, 1]
    assert "1 verified, 0 refused" in cli("verify", "board").out
