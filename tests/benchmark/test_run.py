"""`rejoinder run` and `evaluate`: the contract, the files and the messages."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pytest
from tiny_models import GPT2, ROBERTA, save_tiny, small_tokenizer, tiny

import rejoinder
from rejoinder.leaderboard import read_run
from rejoinder.model_adapters import find_checkpoint
from rejoinder.tasks import load_task
from rejoinder.tasks.kinds.probe import held_out, token_class

pytestmark = pytest.mark.downloads

QUICK = ("--tasks", "bundled_target_preference", "--limit", 3)


def test_a_run_prints_its_headlines_and_writes_its_files(cli, tiny_causal, tmp_path):
    finished = cli("run", tiny_causal, "--suite", "bundled", "--limit", 4, "--out", tmp_path)
    for words in ("95% interval", "Chance", "People", "model-written", "no plausibility task", "PARTIAL", "(control)"):
        assert words in finished.out
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["format_version"], result["limit"], result["partial"], len(result["tasks"])) == (3, 4, True, 5)
    assert result["model"]["weights_hash"] == find_checkpoint(str(tiny_causal)).weights_hash
    assert [result["model"][key] for key in ("kind", "dtype")] == ["causal", "float32"]
    assert {"rejoinder", "torch", "transformers"} <= result["libraries"].keys()
    assert cli("--version") == (0, f"rejoinder {result['libraries']['rejoinder']}\n", "")
    run = read_run(tmp_path)
    for name, recorded in result["tasks"].items():
        metric, task = recorded["metrics"][recorded["headline"]], run.task(name)
        assert metric["ci"][0] <= metric["value"] <= metric["ci"][1] and metric["n"] == 4
        assert task.summarize(run.records(task))[task.headline]["value"] == metric["value"]
    stored = "".join(path.read_text() for path in tmp_path.iterdir())
    assert run.task("bundled_ellipsis").stimuli[0].row["vp1"] not in stored
    assert b" replied" not in run.items


def test_json_is_all_that_standard_output_holds_and_equals_the_python_result(cli, tiny_causal, tmp_path):
    printed = json.loads(cli("run", tiny_causal, *QUICK, "--out", tmp_path, "--json").out)
    assert printed == json.loads((tmp_path / "result.json").read_text())
    assert rejoinder.evaluate(tiny_causal, tasks=["bundled_target_preference"], limit=3)["tasks"] == printed["tasks"]


def test_a_hub_revision_is_pinned_to_its_commit():
    checkpoint = find_checkpoint(GPT2)
    assert len(checkpoint.commit) == 40
    assert find_checkpoint(f"{GPT2}@main") == find_checkpoint(f"{GPT2}@{checkpoint.commit}") == checkpoint


def test_two_checkpoints_in_one_folder_share_neither_scores_nor_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (1, 2):
        save_tiny(tmp_path / "model", seed=seed)
        assert cli("run", "model", *QUICK).code == 0
        last = cli("run", "model", *QUICK, "--out", "same")
    first, second = (read_run(folder).items for folder in (tmp_path / "runs").iterdir())
    assert first != second
    (earlier,) = (tmp_path / "same").glob("earlier-*")
    assert earlier.name in last.err
    assert {read_run(earlier).items, read_run("same").items} == {first, second}


def test_the_cache_tells_dtypes_options_and_changed_weights_apart(tmp_path):
    masked = save_tiny(tmp_path, masked=True)
    settings = {"tasks": "bundled_response_selection", "limit": 1}
    variants = ({}, {"pll": "within_word_l2r"}, {"dtype": "bfloat16"})
    assert len({rejoinder.evaluate(masked, **settings, **options)["items_sha256"] for options in variants}) == 3
    tokenizer = small_tokenizer(GPT2)
    model = tiny("gpt2", tokenizer)
    before = rejoinder.evaluate(model, tokenizer, **settings)
    model.transformer.wpe.weight.data *= 2
    assert rejoinder.evaluate(model, tokenizer, **settings)["items_sha256"] != before["items_sha256"]


def test_a_hook_on_a_loaded_model_changes_its_result():
    tokenizer = small_tokenizer(GPT2)
    model = tiny("gpt2", tokenizer, max_position_embeddings=256)
    settings = {"tasks": "bundled_target_preference", "limit": 2}
    before = rejoinder.evaluate(model, tokenizer, **settings)
    model.transformer.h[0].mlp.register_forward_hook(lambda _, __, output: output * 0)
    assert rejoinder.evaluate(model, tokenizer, **settings)["items_sha256"] != before["items_sha256"]


def test_a_loaded_model_in_half_precision_scores_like_its_checkpoint(tmp_path):
    tokenizer = small_tokenizer(GPT2)
    model = tiny("llama", tokenizer, max_position_embeddings=256)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    settings = {"tasks": "bundled_target_preference", "limit": 2, "dtype": "bfloat16"}
    loaded, saved = rejoinder.evaluate(model, tokenizer, **settings), rejoinder.evaluate(tmp_path, **settings)
    assert loaded["items_sha256"] == saved["items_sha256"]


def test_a_run_keeps_a_users_files_and_may_go_beside_the_model(cli, tmp_path):
    model = save_tiny(tmp_path)
    before = find_checkpoint(str(model))
    (tmp_path / "items.jsonl").write_text("my stimuli")
    done = cli("run", model, *QUICK, "--out", tmp_path)
    (kept,) = tmp_path.glob("earlier-*/items.jsonl")
    assert kept.read_text() == "my stimuli" and kept.parent.name in done.err
    assert find_checkpoint(str(model)) == before


def test_a_cached_run_and_help_do_not_import_torch(cli, tiny_causal, tmp_path):
    arguments = ["run", str(tiny_causal), *map(str, QUICK), "--out", str(tmp_path)]
    cli(*arguments)
    items = read_run(tmp_path).items
    for command, absent in ((arguments, {"torch", "datasets"}), (["--help"], {"torch", "numpy", "pydantic"})):
        run = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "rejoinder", *command],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
        imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
        assert run.returncode == 0 and "typer" in imported and not absent & imported
    assert read_run(tmp_path).items == items


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--tasks", "elipsis"], "Did you mean 'ellipsis'"),
        (["--suite", "bundeld"], "Did you mean 'bundled'"),
        (["--tasks", "missing.yaml"], "no task file missing.yaml"),
        ([*QUICK, "--dtype", "half"], "float32, bfloat16"),
        ([*QUICK, "--device", "abacus"], "--device cpu"),
        ([*QUICK, "--chat"], "no chat template"),
        ([*QUICK, "--out", f"{os.devnull}/run"], "Check the path"),
    ],
)
def test_bad_input_gets_a_message(cli, tiny_causal, arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finished = cli("run", tiny_causal, *arguments)
    assert finished.code == 1 and words in finished.err and not finished.out


def test_a_bad_model_gets_a_message(cli, tiny_causal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    broken = shutil.copytree(tiny_causal, tmp_path / "parent" / "broken")
    (broken / "model.safetensors").write_bytes(b"cut off")
    for model, words in (
        ("./nowhere", "not a folder"),
        ("~nobody-here/model", "not a folder"),
        ("parent", "Did you mean parent/broken"),
        (broken, "Cannot load"),
    ):
        finished = cli("run", model, *QUICK)
        assert finished.code == 1 and words in finished.err


def test_a_dry_run_counts_and_estimates_but_writes_nothing(cli, tiny_causal, tmp_path, fresh_cache):
    arguments = ("run", tiny_causal, "--suite", "bundled", "--limit", 3, "--out", tmp_path / "run")
    *tasks, total = json.loads(cli(*arguments, "--dry-run", "--json").out)[str(tiny_causal)]
    assert [(row["items"], row["stimuli"]) for row in tasks] == [(3, 30), (3, 12), (3, 12), (3, 12), (3, 36)]
    assert all(row["seconds"] > 0 for row in tasks) and total["tokens"] < sum(row["tokens"] for row in tasks)
    assert not (tmp_path / "run").exists()
    assert f"Scoring {total['tokens']:,} tokens" in cli(*arguments).err
    assert cli(*arguments, "--dry-run").out.split()[-2:] == ["0", "0:00:00"]


def test_a_masked_run_says_up_front_that_it_is_slow(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("rejoinder.evaluation._TOKENS_WORTH_A_WARNING", 100)
    model = save_tiny(tmp_path / "model", masked=True)
    err = cli("run", model, "--tasks", "bundled_header_preference", "--limit", 1, "--out", tmp_path / "run").err
    assert err.index("--limit") < err.index("Scoring")


def test_exports_are_tidy_and_safe_in_a_spreadsheet(cli, tiny_causal, tmp_path):
    (tmp_path / "rows.csv").write_text("good,bad,score\n=1+1 he did,@he not,x\nhe was,-he is,y\n")
    (tmp_path / "mine.yaml").write_text(
        "data: rows.csv\ntext: '{{form}}'\nconditions: {form: {good: '{{good}}', bad: '{{bad}}'}}\n"
        "score: sentence_total\nmetrics: {right: {holds: good > bad}}\n"
    )
    cli("run", tiny_causal, "--tasks", tmp_path / "mine.yaml", "--out", tmp_path / "run")
    items, tokens = (
        list(csv.DictReader(io.StringIO(cli("export", tmp_path / "run", "--per", per).out)))
        for per in ("item", "token")
    )
    assert [row["text"] for row in items] == ["'=1+1 he did", "'@he not", "he was", "'-he is"]
    assert {(len(row["checkpoint"]), row["setting"]) for row in items + tokens} == {(64, "causal float32")}
    assert [row["data_score"] for row in items] == ["x", "x", "y", "y"]
    for row in items:
        own = [float(t["surprisal"]) for t in tokens if (t["item"], t["form"]) == (row["item"], row["form"])]
        assert -sum(own) == pytest.approx(float(row["score"]), abs=1e-3) and len(own) == int(row["tokens"])
    (tmp_path / "rows.csv").write_text("good,bad\nhe did,he not\n")
    changed = cli("export", tmp_path / "run")
    assert "has changed" in changed.err and "he did" not in changed.out and len(changed.out.splitlines()) == 5


def test_score_prints_words_from_a_file(cli, tiny_causal, tmp_path):
    (tmp_path / "talk.txt").write_bytes("\ufeffDid he call?\r\n\r\nNo.\r\n".encode())
    rows = [
        line.split()
        for line in cli("score", tiny_causal, "--file", tmp_path / "talk.txt", "--dialogue").out.splitlines()[2:]
    ]
    assert [row[:2] for row in rows] == [["1", "Did"], ["1", "he"], ["1", "call?"], ["2", "No."]]
    (expected,) = rejoinder.surprisal(tiny_causal, "No.", context="Did he call?")
    assert float(rows[-1][2]) == pytest.approx(expected["surprisal"], abs=1e-3)


def test_data_fetch_prepares_a_folder_for_a_node_with_no_network(
    cli, published_data, tmp_path, monkeypatch, fresh_cache
):
    assert cli("data", "fetch", tmp_path / "data").code == 0
    assert {path.name for path in (tmp_path / "data").iterdir()} == {"kim2022", "swda", "wallbridge2022"}
    monkeypatch.setenv("REJOINDER_DATA_DIR", str(tmp_path / "data"))
    assert len(load_task("response_selection").stimuli) == 5000


def test_the_probe_labels_clauses_and_splits_by_item(published_data):
    task = load_task("clause_probe")
    tested = held_out(task.stimuli, task.spec.probe)
    sides = [{s.text for s, held in zip(task.stimuli, tested, strict=True) if held == side} for side in (True, False)]
    assert sum(tested) == 90 and not sides[0] & sides[1]
    stimulus = task.stimuli[0]
    letters = ["", "", ""]
    for index, character in enumerate(stimulus.text):
        letters[token_class(stimulus, (index, index + 1), task.spec.probe)] += character
    assert letters[:2] == [stimulus.row["subj"] + stimulus.row["vp2"], f"who {stimulus.row['vp1']}"]


@pytest.mark.parametrize("model", [GPT2, ROBERTA])
def test_the_probe_beats_position_alone(published_data, model):
    metrics = rejoinder.evaluate(model, tasks="clause_probe", limit=60)["tasks"]["clause_probe"]["metrics"]
    assert metrics["accuracy"]["value"] > max(0.95, metrics["position_baseline"]["value"])
