import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from studies import Seeded
from synthetic_runs import edit_json, make_run

import rejoinder
from rejoinder.leaderboard import read_run

HEADER, TARGET = "bundled_header_preference", "bundled_target_preference"
CORPUS = "Rejoinder's bundled data"
GIT = "git -c user.name=test -c user.email=test@example.invalid"


@pytest.fixture
def board(tmp_path):
    return tmp_path / "board"


@pytest.fixture
def submit(cli, board, tmp_path):
    def run(*flags, **made):
        folder = make_run(tmp_path / f"run{len(list(tmp_path.iterdir()))}", **{"tasks": [HEADER]} | made)
        return cli("submit", folder, "--board", board, *flags)

    return run


def answers(board):
    return [json.loads(path.read_bytes()) for path in sorted(board.glob("*/entry.json"))]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def shell(script, folder):
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=folder, capture_output=True, text=True)


def test_an_entry_is_three_small_files_that_verify(cli, submit, board):
    assert submit("--trained-on", "no").code == 0
    assert sorted(path.name for path in contents(board)) == ["entry.json", "items.jsonl.gz", "result.json"]
    assert answers(board) == [{"format_version": 1, "name": "model", "trained_on": {CORPUS: "no"}}]
    assert "1 verified" in cli("verify", board).out


def test_it_asks_what_it_cannot_know(submit, board, monkeypatch):
    done = submit()
    assert (done.code, board.exists()) == (1, False)
    assert f'--trained-on "{CORPUS}=no"' in done.err
    keyboard = io.StringIO("My model\nperhaps\nu\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    assert submit().code == 0
    assert answers(board) == [{"format_version": 1, "name": "My model", "trained_on": {CORPUS: "unknown"}}]


def test_the_training_record_answers_and_cannot_be_denied(submit, board):
    done = submit("--trained-on", f"{CORPUS}=no", training={"corpus": CORPUS})
    assert "must be yes" in done.err
    assert not contents(board)
    assert submit("--trained-on", "no", training={"corpus": CORPUS}).code == 0
    assert answers(board)[0]["trained_on"] == {CORPUS: "yes"}


@pytest.mark.parametrize(
    ("flags", "made", "reason"),
    [
        (["--trained-on", "maybe"], {}, "yes, no or unknown"),
        (["--trained-on", "Reddit=no"], {}, CORPUS),
        (["--trained-on", "no", "--name", "x" * 81], {}, "1 to 80"),
        (["--trained-on", "no", "--name", "two\nlines"], {}, "printable"),
        (["--trained-on", "no", "--replace"], {}, "Leave out --replace"),
        (["--trained-on", "no"], {"limit": 10}, "--limit"),
    ],
)
def test_bad_input_adds_nothing(submit, board, flags, made, reason):
    done = submit(*flags, **made)
    assert (done.code, board.exists()) == (1, False)
    assert reason in done.err


def test_no_local_path_is_submitted(submit, board, tmp_path):
    copy = tmp_path / f"{HEADER}.yaml"
    copy.write_text(f"extends: {HEADER}\n")
    local = {"commit": None, "weights_hash": "a" * 64, "training": {"data": ["C:\\private\\a.csv", "~/private/b"]}}
    assert submit("--trained-on", "no", model_id="private/ckpt", tasks=[copy], **local).code == 0
    (text,) = (path.read_text() for path in board.glob("*/result.json"))
    assert "private" not in text
    assert str(tmp_path) not in text
    assert json.loads(text)["model"]["id"] == "ckpt"


def test_a_fuller_run_replaces_an_entry_only_when_asked(submit, board):
    submit("--trained-on", "no", "--name", "First")
    before = contents(board)
    assert "--replace" in submit("--trained-on", "no", tasks=[HEADER, TARGET]).err
    assert f"has {HEADER}, which this run lacks" in submit("--replace", tasks=[TARGET]).err
    assert contents(board) == before
    assert submit("--replace", tasks=[HEADER, TARGET]).code == 0
    (result,) = board.glob("*/result.json")
    assert list(json.loads(result.read_bytes())["tasks"]) == [HEADER, TARGET]
    assert (answers(board)[0]["name"], contents(board).keys()) == ("First", before.keys())


def test_an_outdated_entry_can_be_replaced(cli, submit, board):
    submit("--trained-on", "no")
    edit_json(next(board.glob("*/result.json")), lambda result: result["tasks"][HEADER].update(scoring_hash="old"))
    assert submit("--replace").code == 0
    assert cli("verify", board).code == 0


def test_other_options_are_another_entry_but_copied_scores_are_not(submit, board):
    submit("--trained-on", "no")
    assert submit("--trained-on", "no", options={"format": "chat"}, tasks=[HEADER, TARGET]).code == 0
    assert submit("--trained-on", "no", kind="masked", seed=2).code == 0
    assert "the scores are the same" in submit("--trained-on", "no", model_id="lab/copy").err
    assert {entry["name"] for entry in answers(board)} == {"model", "model (chat)", "model (masked)"}


def test_the_printed_git_steps_work_whatever_the_names(cli, tmp_path):
    clone = tmp_path / "it's $(touch ran)"
    clone.mkdir()
    shell("git init -q --bare ../origin; git init -q; git remote add origin ../origin", clone)
    run = make_run(tmp_path / "run", "$(touch ran)", [HEADER], commit=None, weights_hash="b" * 64)
    done = cli("submit", run, "--board", clone / "board", "--trained-on", "no", "--name", "`touch ran`")
    steps = "\n".join(done.out.splitlines()[2:]).replace("git commit", f"{GIT} commit")
    assert shell(steps, tmp_path).returncode == 0
    assert (
        len(shell("git ls-tree -r --name-only $(git branch --list 'submit-*')", tmp_path / "origin").stdout.split())
        == 3
    )
    assert not list(tmp_path.rglob("ran"))


def test_in_a_clone_the_default_board_is_the_clones(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("leaderboard").mkdir()
    Path("leaderboard/result.schema.json").touch()
    Path("pyproject.toml").touch()
    assert cli("submit", make_run("run", tasks=[HEADER]), "--trained-on", "no").code == 0
    assert len(answers(tmp_path / "leaderboard" / "results")) == 1
    assert "1 verified" in cli("verify").out


def test_the_workflow_rescores_just_the_changed_entries(tmp_path):
    workflow = YAML(typ="safe").load(Path(__file__).parents[3] / ".github/workflows/verify.yml")
    assert (list(workflow["on"]), workflow["permissions"]) == (["pull_request"], {"contents": "read"})
    history = f"""
        git init -q .submission; mkdir -p .submission/leaderboard/results; cd .submission/leaderboard/results
        mkdir kept gone; touch kept/a gone/a; git add .; {GIT} commit -qm base
        rm -r gone; mkdir new '$(touch ran)'; touch new/a new/b '$(touch ran)/a'; git add -A; {GIT} commit -qm change
    """
    assert shell(history, tmp_path).returncode == 0
    script = workflow["jobs"]["verify"]["steps"][-1]["run"]
    listed = shell('rejoinder() { basename "$4"; }\n' + script, tmp_path)
    assert sorted(listed.stdout.splitlines()) == ["$(touch ran)", "new"]
    assert shell('rejoinder() { [[ "$4" == */new ]]; }\n' + script, tmp_path).returncode == 1


def test_a_later_run_adds_its_tasks_to_an_entry(cli, board, tmp_path):
    for name, task in (("first", HEADER), ("second", TARGET)):
        rejoinder.evaluate(Seeded("mine"), tasks=task, out=tmp_path / name)
        assert cli("submit", tmp_path / name, "--board", board, "--trained-on", "no", "--add").code == 0
    (entry,) = board.glob("*-*")
    tasks, first = read_run(entry).result.tasks, read_run(tmp_path / "first").result
    assert tasks[HEADER].metrics == first.tasks[HEADER].metrics and tasks[HEADER].carried_from.created == first.created
    assert tasks[TARGET].metrics == read_run(tmp_path / "second").result.tasks[TARGET].metrics
    assert "1 verified" in cli("verify", board).out


def test_an_addition_changes_an_earlier_answer_only_by_name(submit, board):
    submit("--trained-on", "yes")
    assert submit("--add", "--trained-on", "unknown").code == 0
    assert answers(board)[0]["trained_on"] == {CORPUS: "yes"}
    assert submit("--add", "--trained-on", f"{CORPUS}=no").code == 0
    assert answers(board)[0]["trained_on"] == {CORPUS: "no"}


def test_a_run_that_contradicts_the_entry_is_not_added(submit, board):
    submit("--trained-on", "no")
    before = contents(board)
    assert "give one text two scores" in submit("--add", tasks=[TARGET], seed=1).err
    assert contents(board) == before


def test_scores_from_before_a_correction_are_doubted_and_replace_no_later_ones(cli, submit, board, tmp_path):
    chat = {"options": {"format": "chat"}}
    submit("--trained-on", "no", **chat)
    old = make_run(tmp_path / "old", tasks=[HEADER], seed=1, **chat)
    edit_json(old / "result.json", lambda result: result.pop("scoring_revision"))
    for flag in ("--add", "--replace"):
        assert "from a later Rejoinder" in cli("submit", old, "--board", board, flag).err
    assert "chat template has been corrected" in cli("verify", old).out
    assert "A: Some scores are from Rejoinder 0.1.0" in cli("compare", old, next(board.glob("*-*"))).out
    assert "0.1.0" not in cli("verify", board).out


@pytest.mark.parametrize(("first", "second", "is_added"), [("a", "a", True), ("a", "b", False), (None, None, False)])
def test_runs_of_a_served_model_are_merged_only_if_it_was_one_model(submit, board, first, second, is_added):
    served = {"model_id": "openai:m", "engine": "served", "commit": None}
    submit("--trained-on", "no", signature=first, **served)
    done = submit("--add", tasks=["bundled_response_selection"], signature=second, **served)
    assert (done.code == 0, "Nothing shows" in done.err) == (is_added, not is_added)
    assert len(read_run(next(board.glob("*-*"))).result.tasks) == 1 + is_added
    if not is_added:
        assert submit("--add", seed=1, signature=second, **served).code == 0, "a run with all the tasks mixes nothing"
