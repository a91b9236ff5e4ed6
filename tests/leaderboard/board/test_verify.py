"""Each kind of tampering is refused with its reason."""

import gzip
import hashlib
import json
import shutil
from pathlib import Path

import jsonschema
import pytest
from studies import Seeded
from synthetic_runs import builtin_task, edit_items, edit_json, make_entry, make_run, write_items

import rejoinder
from rejoinder import leaderboard
from rejoinder.leaderboard import read_result, read_run
from rejoinder.leaderboard.board import accepted_board
from rejoinder.leaderboard.runs.result import result_schema
from rejoinder.tasks import BUILTIN, load_suite

HEADER, TARGET, RESPONSE = "bundled_header_preference", "bundled_target_preference", "bundled_response_selection"
CORPUS = "Rejoinder's bundled data"
SCHEMA = json.loads(Path(leaderboard.__file__).with_name("result.schema.json").read_bytes())


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    make_run(folder / "run", tasks=[HEADER, TARGET])
    make_run(folder / "responses", tasks=[RESPONSE])
    make_entry(folder, "entry", tasks=[HEADER])
    return folder


@pytest.fixture
def run(originals, tmp_path):
    return shutil.copytree(originals / "run", tmp_path / "run")


@pytest.fixture
def entry(originals, tmp_path):
    return shutil.copytree(originals / "entry", tmp_path / "board" / "entry")


def assert_refused(done, reason):
    assert done.code == 1
    assert "REFUSED" in done.out
    assert reason in done.out


def test_the_schema_is_current():
    assert result_schema() == SCHEMA, "docs/results.md has the command that writes it"


def test_the_schema_takes_results_and_refuses_others(run):
    validator = jsonschema.Draft202012Validator(SCHEMA)
    validator.check_schema(SCHEMA)
    for path in (run / "result.json", *accepted_board().glob("*/result.json")):
        validator.validate(read_result(path).as_dict())
    result = json.loads((run / "result.json").read_bytes())
    result["tasks"][HEADER]["metrics"]["contrast"]["value"] = "high"
    assert not validator.is_valid(result)


@pytest.mark.slow
def test_every_accepted_result_verifies(cli, published_data):
    done = cli("verify")
    assert done.code == 0, done.out
    assert f"{len(list(accepted_board().glob('*/entry.json')))} verified, 0 refused" in done.out


def test_a_run_an_entry_and_a_board_verify(cli, run, entry, originals):
    done = cli("verify", run, run / "result.json", entry, entry.parent, originals / "responses")
    assert (done.code, done.out.splitlines()[-1]) == (0, "5 verified, 0 refused.")


def test_an_entry_reads_as_a_run(entry):
    assert len(read_run(entry).records(builtin_task(HEADER))) == 1200


def metric(result, name="contrast", task=HEADER):
    return result["tasks"][task]["metrics"][name]


def first_group(result):
    return next(iter(metric(result, "at_issue_no", TARGET)["by"]["verb1"].values()))


EDITED_RESULTS = {
    "headline": (lambda r: metric(r).update(value=metric(r)["value"] + 1e-6), "contrast.value is"),
    "null": (lambda r: metric(r).update(value=None), "contrast.value is null"),
    "interval": (lambda r: metric(r)["ci"].__setitem__(0, metric(r)["value"]), "contrast.ci.low is"),
    "n": (lambda r: metric(r).update(n=3000), "contrast.n is 3000"),
    "chance": (lambda r: metric(r).update(chance=0.1), "contrast.chance is 0.1"),
    "people": (lambda r: metric(r).update(human=0.2), "contrast.human is 0.2"),
    "words on people": (lambda r: metric(r).update(human="always"), 'contrast.human is "always"'),
    "other metric": (lambda r: metric(r, "wait_no_at_issue").update(value=0.999), "wait_no_at_issue.value is 0.999"),
    "breakdown": (lambda r: first_group(r).update(value=0.001), "by.verb1.did.value is 0.001"),
    "dropped metric": (lambda r: r["tasks"][HEADER]["metrics"].pop("wait_no_at_issue"), "wait_no_at_issue is null"),
    "other headline": (lambda r: r["tasks"][HEADER].update(headline="wait_no_at_issue"), "headline is"),
    "flaws": (lambda r: r["tasks"][HEADER].update(unknown_tokens=4), "unknown_tokens is 4"),
    "version": (lambda r: r["tasks"][HEADER].update(version=99), "was run at version 99"),
    "scoring hash": (lambda r: r["tasks"][HEADER].update(scoring_hash="0" * 64), "another definition or other data"),
    "as format 1": (lambda r: r.update(format_version=1), "another definition or other data"),
    "hidden task": (lambda r: r["tasks"].pop(TARGET), "not among the result's tasks"),
    "limit": (lambda r: r.update(limit=5), "used --limit"),
    "no task": (lambda r: r["tasks"].clear(), "holds no task"),
    "excuse": (lambda r: r.update(not_applicable={"ellipsis": "no"}), "a causal model can do it"),
    "unknown kind": (lambda r: r["model"].update(kind="oracle"), "no model kind 'oracle'"),
    "wrong kind": (lambda r: r["model"].update(kind="embedding"), f"cannot do {HEADER}"),
    "branch": (lambda r: r["model"].update(commit="main"), "not pinned"),
    "no pin": (lambda r: r["model"].update(commit=None), "not pinned"),
    "path as base": (lambda r: r["model"].update(base="/home/me/base"), "base model is not pinned"),
    "relative path as base": (lambda r: r["model"].update(base=f"a/b/c@{'0' * 40}"), "base model is not pinned"),
    "notes": (lambda r: r.update(notes=["Checked by the maintainers."]), "notes are not those of its suite"),
    "lost note": (lambda r: r.update(suite="bundled"), "notes are not those of its suite"),
    "path as id": (lambda r: r["model"].update(id="../model"), "not pinned"),
    "schema": (lambda r: r.update(verified=True), "At verified"),
    "format": (lambda r: r.update(format_version=4), "upgrade"),
    "size": (lambda r: r.update(notes=["x" * 2**20]), "over 1,024 KiB"),
}


@pytest.mark.parametrize(("change", "reason"), EDITED_RESULTS.values(), ids=EDITED_RESULTS)
def test_an_edited_result_is_refused(cli, run, change, reason):
    edit_json(run / "result.json", change)
    assert_refused(cli("verify", run), reason)


EDITED_ITEMS = {
    "scores": (lambda lines: [line.update(score=-1.0) for line in lines], "but the scores give 0.5"),
    "missing": (lambda lines: lines.pop(5), "is missing"),
    "twice": (lambda lines: lines.append(lines[0]), "is there twice"),
    "stranger": (lambda lines: lines.append(lines[0] | {"item": "new"}), "is not in the task"),
    "text": (lambda lines: lines[3].update(text="No, he did not."), "'text' is not among"),
    "no score": (lambda lines: lines[3].pop("score"), "'score' is missing"),
    "nan": (lambda lines: lines[3].update(score=float("nan")), "not a finite number"),
    "infinite": (lambda lines: lines[3].update(score=float("-inf")), "not a finite number"),
    "huge": (lambda lines: lines[3].update(score=-(10**400)), "not a finite number"),
    "string": (lambda lines: lines[3].update(score="-1"), "not a finite number"),
    "boolean": (lambda lines: lines[3].update(tokens=True), "'tokens' is not a count"),
    "negative count": (lambda lines: lines[3].update(unknown_tokens=-1), "'unknown_tokens' is not a count"),
    "impossible": (lambda lines: lines[3].update(score=2.0), "above zero"),
    "not a record": (lambda lines: lines.append([1]), "damaged"),
}


@pytest.mark.parametrize(("change", "reason"), EDITED_ITEMS.values(), ids=EDITED_ITEMS)
def test_edited_items_are_refused(cli, run, change, reason):
    edit_items(run, change)
    assert_refused(cli("verify", run), reason)


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("score", 9.0, "'score' does not follow from 'relative_total'"),
        ("tokens", 99, "'total' is not 'mean' times 'tokens'"),
        ("max", 0.0, "'max' is not between"),
        ("var", 1e6, "'var' is too large"),
        ("var", -1.0, "negative"),
        ("relative", 1e3, "without context is negative"),
    ],
)
def test_a_record_must_agree_with_itself(cli, originals, tmp_path, field, value, reason):
    run = shutil.copytree(originals / "responses", tmp_path / "run")
    first, rest = (run / "items.jsonl").read_bytes().split(b"\n", 1)
    write_items(run, json.dumps(json.loads(first) | {field: value}).encode() + b"\n" + rest)
    assert_refused(cli("verify", run), reason)


def test_items_must_be_the_hashed_ones(cli, run):
    (run / "items.jsonl").write_bytes((run / "items.jsonl").read_bytes().replace(b":-3.", b":-2.", 1))
    assert_refused(cli("verify", run), "is not the file")


def test_rounding_and_order_are_not_tampering(cli, run):
    edit_items(run, list.reverse)
    edit_json(run / "result.json", lambda r: metric(r).update(value=metric(r)["value"] + 1e-10))
    assert cli("verify", run).code == 0


def test_a_limited_run_is_refused_even_if_it_denies_it(cli, tmp_path):
    run = make_run(tmp_path, tasks=[HEADER], limit=20)
    assert_refused(cli("verify", run), "--limit")
    edit_json(run / "result.json", lambda r: [r.update(partial=False), r["tasks"][HEADER].update(partial=False)])
    assert_refused(cli("verify", run), "--limit")
    edit_json(run / "result.json", lambda r: r.update(limit=None))
    assert_refused(cli("verify", run), "is missing")


def test_a_changed_task_is_refused_and_its_file_never_read(cli, tmp_path):
    file = tmp_path / "easier.yaml"
    file.write_text(f"extends: {HEADER}\nsample: {{items: 30}}\n")
    run = make_run(tmp_path / "run", tasks=[file])
    assert_refused(cli("verify", run), "'easier' is not a built-in task")
    for name, reason in ((str(file), "not a built-in task"), (HEADER, "another definition")):
        edit_json(run / "result.json", lambda r, name=name: r.update(tasks={name: r["tasks"].popitem()[1]}))
        assert_refused(cli("verify", run), reason)


def test_an_undefined_metric_and_a_probe_verify(cli, published_data, tmp_path):
    def constant(task, rows):
        return [rows[0]] * len(rows)

    run = make_run(tmp_path, tasks=["turn_plausibility", "clause_probe"], records=constant)
    assert read_run(run).result.tasks["turn_plausibility"].metrics["alignment"].value is None
    assert cli("verify", run).code == 0


def link_result(entry):
    (entry / "result.json").rename(entry.parent / "elsewhere.json")
    (entry / "result.json").symlink_to(entry.parent / "elsewhere.json")


def set_file(entry):
    edit_json(entry / "result.json", lambda r: r["tasks"][HEADER].update(file=str(BUILTIN / f"{HEADER}.yaml")))


def answer(**fields):
    return lambda entry: edit_json(entry / "entry.json", lambda answers: answers.update(fields))


BAD_ENTRIES = {
    "cut short": (lambda e: (e / "items.jsonl.gz").write_bytes((e / "items.jsonl.gz").read_bytes()[:99]), "damaged"),
    "too large": (lambda e: (e / "items.jsonl.gz").write_bytes(gzip.compress(b"\n" * 2**26, 1)), "over 32 MiB"),
    "not json": (lambda e: (e / "result.json").write_bytes(b"\xff{"), "result.json is not valid"),
    "no answers": (lambda e: (e / "entry.json").unlink(), "entry.json is missing"),
    "code": (lambda e: (e / "model.py").touch(), "Remove model.py"),
    "link": (link_result, "not a plain file"),
    "local path": (set_file, "names a local path"),
    "folder name": (lambda e: e.rename(e.with_name("An entry#1")), "named in a-z"),
    "newer format": (answer(format_version=2), "upgrade"),
    "bad answer": (answer(trained_on={"Switchboard": "maybe"}), "At trained_on"),
    "control characters": (answer(name="a\x1b[2J"), "printable"),
    "quoted key": (answer(**{"\n::error::\x1b": 1}), r"At \n::error::\x1b:"),
}


@pytest.mark.parametrize(("spoil", "reason"), BAD_ENTRIES.values(), ids=BAD_ENTRIES)
def test_a_corrupt_entry_is_named_and_the_next_still_checked(cli, entry, spoil, reason):
    spoil(entry)
    make_entry(entry.parent, "next", tasks=[HEADER], seed=1)
    done = cli("verify", entry.parent)
    assert_refused(done, reason)
    refused, passed, total = done.out.splitlines()
    assert "entry" in refused.partition(": ")[0].rpartition("/")[2]
    assert (passed.split(), total) == (["ok", str(entry.parent / "next")], "1 verified, 1 refused.")


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ({"model_id": "alias", "commit": hashlib.sha1(b"lab/entry").hexdigest(), "seed": 1}, "same checkpoint"),
        ({}, "the scores are the same"),
        ({"tasks": [HEADER, TARGET]}, "the scores are the same"),
        ({"name": "ENTRY", "seed": 1}, "already named"),
    ],
)
def test_a_duplicate_is_refused(cli, entry, second, reason):
    make_entry(entry.parent, "second", **{"tasks": [HEADER]} | second)
    done = cli("verify", entry.parent)
    assert_refused(done, reason)
    assert "1 verified, 1 refused" in done.out


def test_a_stray_file_hides_no_entry(cli, entry, run):
    for name in ("result.json", "items.jsonl"):
        shutil.copy(run / name, entry.parent)
    (entry / "model.py").touch()
    assert_refused(cli("verify", entry.parent), "Remove model.py")


def test_a_misspelt_path_is_an_error(cli, tmp_path):
    done = cli("verify", tmp_path / "nowhere")
    assert done.code == 1
    assert "There is no" in done.err


def test_format_1_of_the_answers_stays_readable(cli, entry):
    (entry / "entry.json").write_text('{"format_version": 1, "name": "Old", "trained_on": {"Renamed since": "no"}}')
    assert cli("verify", entry).code == 0


def test_one_relative_measure_cannot_be_edited_alone(cli, originals, tmp_path):
    run = shutil.copytree(originals / "responses", tmp_path / "run")
    edit_items(run, lambda lines: lines[0].update(relative=lines[0]["relative"] - 0.01))
    assert_refused(cli("verify", run), "'relative' does not fit 'relative_total'")


def test_a_run_that_never_finished_does_not_pass(cli, run):
    (run / "result.json").unlink()
    done = cli("verify", run)
    assert done.code == 1 and "holds no result.json" in done.err


@pytest.mark.parametrize(
    ("trained_on", "reason"),
    [({}, "must be yes"), ({CORPUS.lower(): "yes"}, "must be"), ({CORPUS: "yes", f"{CORPUS} ": "no"}, "spells it")],
)
def test_a_trained_model_cannot_lose_its_mark(cli, tmp_path, trained_on, reason):
    entry = make_entry(tmp_path, "entry", trained_on={CORPUS: "yes"}, tasks=[HEADER], training={"corpus": CORPUS})
    assert cli("verify", entry).code == 0
    answer(trained_on=trained_on)(entry)
    assert_refused(cli("verify", entry), reason)


def test_one_sentence_cannot_have_two_scores(cli, tmp_path):
    def better_on_target(task, rows):
        return [rows[0] | {"score": rows[0]["score"] - 0.001}, *rows[1:]] if task.name == TARGET else rows

    run = make_run(tmp_path, tasks=[HEADER, TARGET], records=better_on_target)
    assert_refused(cli("verify", run), "give one text two scores")


def test_one_response_cannot_have_two_scores_without_its_context(cli, tmp_path):
    def less_expected_alone(task, rows):
        row = rows[1]
        changes = {"relative": row["relative"] - 1, "relative_total": row["relative_total"] - row["tokens"]}
        return [rows[0], row | changes | {"score": -changes["relative_total"]}, *rows[2:]]

    run = make_run(tmp_path, tasks=[RESPONSE], records=less_expected_alone)
    assert_refused(cli("verify", run), "give one text two scores")


def test_a_suite_of_ones_own_may_have_its_own_note(cli, tmp_path):
    (tmp_path / "standard.yaml").write_text(f"tasks: [{HEADER}]\nnote: Ours.\n")
    rejoinder.evaluate(Seeded("mine"), suite=tmp_path / "standard.yaml", tasks=TARGET, out=tmp_path / "run")
    assert cli("verify", tmp_path / "run").code == 0


def test_the_notes_that_released_results_hold_are_still_known():
    assert load_suite("extended").note == "The items of final_appositive are model-written."
    assert hashlib.sha256(load_suite("bundled").note.encode()).hexdigest()[:8] == "746c1367"
    assert load_suite("standard").note == ""
