"""No output replaces an input, nothing is lost unasked, and what is written can be read back."""

import csv
import io
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas
import pytest
from studies import Seeded, replace_in, write_study

import rejoinder
from rejoinder.leaderboard import ResultError, read_run, write_csv, write_outputs, write_run
from rejoinder.sweeps.report import write_report
from rejoinder.sweeps.sweep import SweptModel
from rejoinder.tasks import spreadsheet_safe

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"


def run(out, model="a", tasks="agreement.yaml"):
    rejoinder.evaluate(Seeded(model), tasks=tasks, out=out, progress=False, cache=False)
    return read_run(out)


def contents(folder=Path()):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(write_study(tmp_path))
    return run("r")


@pytest.mark.parametrize(
    "out", ["agreement.csv", "r/../agreement.csv", "link.csv", "agreement.yaml", "r/items.jsonl", "r/result.json"]
)
def test_an_export_replaces_no_input(cli, out):
    Path("link.csv").symlink_to("r/tokens.jsonl")
    before = contents()
    done = cli("export", "r", "--out", out)
    assert done.code == 1 and "is an input" in done.err and contents() == before


@pytest.mark.parametrize(("old", "new"), [("0,cat0,a", "0,cat0,b"), ("cat0", "dog0")], ids=["label", "stimulus"])
def test_a_sheet_that_was_edited_since_the_run_is_still_an_input(cli, old, new):
    replace_in(Path("agreement.csv"), old, new)
    before = contents()
    assert "is an input" in cli("export", "r", "--out", "agreement.csv").err and contents() == before


def test_a_report_replaces_no_input(cli):
    Path("report.html").symlink_to("agreement.csv")
    before = contents()
    assert "is an input" in cli("report", "r").err and contents() == before


@pytest.mark.parametrize("out", ["texts.txt", "model/vocab.txt"])
def test_score_replaces_no_input(cli, out):
    Path("model").mkdir()
    for name in ("texts.txt", "model/vocab.txt"):
        Path(name).write_text("Hello.")
    before = contents()
    assert "is an input" in cli("score", "model", "--file", "texts.txt", "--out", out).err and contents() == before


def test_a_run_leaves_data_that_has_the_name_of_one_of_its_files():
    Path("items.jsonl").write_text('{"id": "1", "noun": "owl", "group": "a"}\n')
    replace_in(Path("agreement.yaml"), "agreement.csv", "items.jsonl")
    before = contents()
    with pytest.raises(ResultError, match="is an input"):
        run(".")
    assert contents() == before


@pytest.mark.parametrize("command", [("export", "r"), ("score", "model", "Hello.")])
@pytest.mark.parametrize(
    ("out", "words"), [(".", "is a folder"), ("r", "is a folder"), ("x.XLSX", "in .csv"), ("x.csv.gz", "in .csv")]
)
def test_a_name_that_is_not_a_tables_is_refused(cli, command, out, words):
    before = contents()
    done = cli(*command, "--out", out)
    assert done.code == 1 and words in done.err and contents() == before


@pytest.mark.parametrize(("out", "separator"), [("x.csv", ","), ("x.tsv", "\t"), ("tmp.Xk3", ",")])
def test_the_name_chooses_the_separator(cli, study, out, separator):
    Path(out).touch()
    assert cli("export", "r", "--out", out) == (0, "", "")
    assert list(pandas.read_csv(out, sep=separator)["score"]) == [line["score"] for line in study.lines["agreement"]]


def test_a_pipe_is_written_to_and_stays_a_pipe(cli):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert cli("export", "r", "--out", "pipe").code == 0
    assert os.read(reader, 2**16).decode("utf-8-sig") == cli("export", "r").out and Path("pipe").is_fifo()
    os.close(reader)


@pytest.mark.parametrize(
    "options",
    [("export", "--out", "x.csv"), pytest.param(("report", "--figures", "figures"), marks=pytest.mark.slow)],
)
def test_a_repeated_command_is_silent_and_a_different_one_keeps_what_was_there(cli, options):
    run("other", "b")
    assert cli(*options, "r").code == 0
    first = contents()
    again = cli(*options, "r")
    assert (again.code, again.err) == (0, "") and contents() == first
    changed = cli(*options, "other")
    assert changed.code == 0 and "kept" in changed.err
    assert set(first.values()) < set(contents().values())
    assert any(path.read_bytes() != content for path, content in first.items())


@pytest.mark.slow
def test_a_second_sweep_keeps_the_table_and_curves_of_the_first(study):
    write_report([SweptModel("a", Path("r"), study.result)], Path("out"))
    first = contents(Path("out"))
    with pytest.warns(UserWarning, match="kept"):
        write_report([SweptModel("b", Path("other"), run("other", "b").result)], Path("out"))
    assert len(first) == 3 and set(first.values()) < set(contents(Path("out")).values())
    assert set(pandas.read_csv("out/sweep.csv")["model"]) == {"b"}


def together(write, jobs):
    start = threading.Barrier(len(jobs), timeout=60)
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda job: (start.wait(), write(job)), jobs))


@pytest.mark.filterwarnings("ignore:.*earlier")
def test_writers_that_finish_together_are_all_kept():
    runs = [run(name, name) for name in "bcde"]
    for attempt in map(Path, "12345"):
        together(lambda made, out=attempt: write_run(out, made.result, made.items, b""), runs)
        found = [read_run(result).items for result in attempt.rglob("result.json")]
        assert sorted(found) == sorted(made.items for made in runs)
        together(lambda made, out=attempt: write_outputs({out / "tables" / "x.csv": made.items}), runs)
        assert sorted(contents(attempt / "tables").values()) == sorted(found)


@pytest.mark.filterwarnings("ignore:.*earlier")
def test_runs_of_models_that_share_a_name_are_all_kept():
    found = []
    for liked in (["is"], ["are"], ["cat1"], ["is"]):
        model = Seeded("same", liked)
        model.fingerprint = "same"
        rejoinder.evaluate(model, tasks="agreement.yaml", out="out", progress=False, cache=False)
        found.append(read_run("out").items)
    assert {read_run(result).items for result in Path("out").rglob("result.json")} == set(found)
    assert len(set(found)) == 3


def test_a_lock_that_a_killed_process_left_is_taken_over(cli):
    Path(".rejoinder.lock").touch()
    assert cli("export", "r", "--out", "x.csv").code == 0 and not Path(".rejoinder.lock").exists()


def test_numbers_in_the_sheet_and_in_levels_stay_numbers(cli):
    numbers = ["-3.2", "+1", "-7", "-.5", "-1e-3", "-2.5E+2", "-Inf", "4"]
    Path("numbers.csv").write_text("id,value\n" + "".join(f"-{n},{text}\n" for n, text in enumerate(numbers, 1)))
    Path("numbers.yaml").write_text(
        "data: numbers.csv\nitem: id\ntext: 'It is {{value}} or {{code}}.'\nscore: sentence_total\n"
        "conditions: {code: ['-0.5', '0.25']}\nmetrics: {m: {top: 1}}\ncorrect: {code: '0.25'}\n"
    )
    run("numbers", tasks="numbers.yaml")
    for per in ("item", "token"):
        table = pandas.read_csv(io.StringIO(cli("export", "numbers", "--per", per).out))
        assert list(table["data_value"][::2]) == [float(text) for text in numbers]
        assert set(table["code"]) == {-0.5, 0.25} and set(table["item"]) == set(range(-8, 0))


@pytest.mark.parametrize("text", ["-1+1", "=1", "@1", "-1e", "-info", " +A1", "-1\n=2", "--1"])
def test_what_only_starts_like_a_number_is_still_escaped(text):
    assert spreadsheet_safe(text) == f"'{text}"


def test_another_runs_tokens_are_not_exported(cli):
    shutil.copy(run("other", "b").folder / "tokens.jsonl", "r")
    done = cli("export", "r", "--per", "token")
    assert (done.code, done.out) == (1, "") and "does not match" in done.err
    assert cli("export", "r").code == 0


def test_a_task_with_no_token_scores_is_named_when_it_is_left_out(cli):
    done = cli("export", RELEASED.with_name("0.2.0") / "run", "--per", "token")
    assert done.code == 0 and "are left out: hints, probe." in done.err
    assert '"causes"' in done.out and '"hints"' not in done.out


def test_another_runs_tokens_are_noticed_in_a_run_of_the_first_release(cli):
    shutil.copytree(RELEASED, "old")
    assert cli("export", "old/run", "--per", "token").code == 0
    rejoinder.evaluate(Seeded("b"), suite="old/study.yaml", out="other", progress=False)
    shutil.copy("other/tokens.jsonl", "old/run")
    assert "does not match" in cli("export", "old/run", "--per", "token").err


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [("tasks", "check", "agreement.yaml"), ("export", "polish")])
def test_a_pipe_gets_utf8_whatever_the_systems_encoding(arguments):
    Path("agreement.csv").write_text("id,noun,group\n1,Łódź,a\n", encoding="utf-8")
    run("polish")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-m", "rejoinder", *arguments], env=environment, capture_output=True)
    assert done.returncode == 0 and "The Łódź is here." in done.stdout.decode("utf-8")


@pytest.mark.parametrize("command", [("score", "model"), ("run",), ("tasks", "check"), ("export", "r", "--out")])
def test_an_argument_that_is_not_utf8_gets_a_message(cli, command):
    done = cli(*command, os.fsdecode(b"caf\xe9"))
    assert done.code == 1 and "'caf\\xe9' is not UTF-8" in done.err


def test_a_factor_cannot_hide_a_flaw(cli):
    replace_in(Path("agreement.yaml"), "{{verb}}", "{{unknown_tokens}}")
    replace_in(Path("agreement.yaml"), "{verb:", "{unknown_tokens:")
    run("factor")
    rows = csv.DictReader(io.StringIO(cli("export", "factor").out))
    assert {row["factor_unknown_tokens"] for row in rows} == {"is", "are"}


def test_a_users_own_table_keeps_its_words_and_runs_no_formula(capsys):
    write_csv([{"word": word} for word in ("-", "-ing", "=", "=1+1", "@SUM(A1)", "-2+cmd|x")], None, as_given=True)
    assert capsys.readouterr().out.replace('"', "").split()[1:] == ["-", "-ing", "=", "'=1+1", "'@SUM(A1)", "'-2+cmd|x"]
