"""What users wrote or stored with a release keeps working. The files in `released/` are never edited."""

import csv
import inspect
import io
import json
import math
import shutil
from pathlib import Path

import pytest
import torch
import typer
from ruamel.yaml import YAML
from safetensors.torch import save_file
from studies import Seeded
from tiny_models import BERT, GPT2, causal_logprobs, scores, small_tokenizer, tiny
from transformers import AutoModel, AutoTokenizer

import rejoinder
from rejoinder.cli import app
from rejoinder.leaderboard import overall_result, read_run, task_result
from rejoinder.model_adapters import Options, Request, find_checkpoint, load_adapter
from rejoinder.tasks import CAUSAL, builtin_tasks, load_suite
from rejoinder.training.recipe import read_recipe

RELEASES = sorted(Path(__file__).with_name("released").glob("*.*.*"))
REPLY = Request("no", context=("did he call",))
# For each release's run: its stimuli, a task's description, and what a per-token export says.
STORED_RUNS = {
    "0.1.0": (18, "Is the fitting reply the most expected?", ""),
    "0.2.0": (
        110,
        "Is a reply that is rated higher more expected?",
        "Warning: These tasks of run are not scored token by token, and are left out: hints, probe. "
        "Use --per item for them.\n",
    ),
    "0.3.0": (
        76,
        "Is a reply that is rated higher a better fit?",
        "Warning: These tasks of run are not scored token by token, and are left out: hints, labels. "
        "Use --per item for them.\n",
    ),
}
# The first release has no board or conventions.
after_the_first_release = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name, indirect=True)


def only_in(version):
    return pytest.mark.parametrize("release", [RELEASES[0].with_name(version)], ids=[version], indirect=True)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, monkeypatch):
    # The stored run names its task files relative to this folder.
    monkeypatch.chdir(request.param)
    return request.param


@pytest.fixture
def interface(release):
    return YAML(typ="safe").load(release / "interface.yaml")


@pytest.fixture
def conventions(release):
    return YAML(typ="safe").load(release / "conventions.yaml")


def test_no_release_is_missing():
    assert [folder.name for folder in RELEASES[:3]] == ["0.1.0", "0.2.0", "0.3.0"]


def test_commands_keep_their_arguments_and_flags(interface):
    for path, words in interface["commands"].items():
        command = typer.main.get_command(app)
        for name in path.split():
            command = command.commands[name]
        arguments = [word for word in words.split() if not word.startswith("-")]
        names = [name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)]
        assert [name for name in names if not name.startswith("-")][: len(arguments)] == arguments, path
        assert set(words.split()) <= set(names), path
        required = {parameter.opts[0] for parameter in command.params if parameter.required}
        assert required <= set(words.split()), path


def test_functions_keep_their_parameters(interface):
    assert set(interface["names"].split()) <= {name for name in rejoinder.__all__ if getattr(rejoinder, name)}
    assert set(interface["options"].split()) <= inspect.signature(Options).parameters.keys()
    for name, words in interface["parameters"].items():
        in_order, by_name = (part.split() for part in words.split("*"))
        signature = inspect.signature(getattr(rejoinder, name))
        bound = signature.bind(*in_order, **{word: word for word in by_name})
        assert bound.arguments == {word: word for word in in_order + by_name}, name


def what_format_3_keeps(task):
    for metric in task["metrics"].values():
        metric.pop("p", None)
    if ceiling := task["metrics"].get("ceiling"):
        # What was stored under that name is the reliability.
        ceiling |= {"value": math.sqrt(ceiling["value"]), "ci": [math.sqrt(end) for end in ceiling["ci"]]}
        task["metrics"]["alignment"] |= {"human": ceiling["value"], "human_is_ceiling": True}
    migrated = {"figures_sha256"} if "definition" in task else {"hash", "file"}
    return {key: value for key, value in task.items() if key not in migrated}


def test_a_stored_run_opens_whole(cli, release, tmp_path):
    run = read_run(release / "run")
    stored, opened = json.loads((release / "run" / "result.json").read_bytes()), run.result.as_dict()
    for name, task in stored.pop("tasks").items():
        kept = task if stored["format_version"] >= 3 else what_format_3_keeps(task)
        assert {key: opened["tasks"][name][key] for key in kept} == kept
    assert all(opened[key] == stored[key] for key in stored.keys() - {"format_version"})
    stimuli, description, warning = STORED_RUNS[release.name]
    tokens = sum(line.get("tokens", 0) for lines in run.lines.values() for line in lines)
    for per, rows, said in (("item", stimuli, ""), ("token", tokens, warning)):
        done = cli("export", "run", "--per", per)
        assert (done.code, done.err, len(list(csv.DictReader(io.StringIO(done.out))))) == (0, said, rows)
    done = cli("report", "run", "--out", tmp_path / "report.html")
    assert (done.code, "Warning" in done.err) == (0, False)
    assert description in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_stored_task_files_keep_their_hashes_and_figures(cli, release):
    assert cli("tasks", "check", "study.yaml").code == 0
    run = read_run(release / "run")
    for name, recorded in run.result.tasks.items():
        task = run.task(name)
        assert (task.path, task.scoring_hash) == ((release / "run" / recorded.file).resolve(), recorded.scoring_hash)
        figures = task_result(task, run.records(task))
        assert figures.metrics.keys() == recorded.metrics.keys()
        for metric, found in figures.metrics.items():
            stored = recorded.metrics[metric]
            assert (found.value, found.n) == pytest.approx((stored.value, stored.n)), metric


@only_in("0.2.0")
def test_a_stored_reliability_is_shown_as_its_ceiling_without_the_task(cli, release, tmp_path, monkeypatch):
    shutil.copytree(release / "run", tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    table = cli("table", "run").out
    assert "0.933" in table and "noise ceiling" in table and "0.871" not in table
    cli("report", "run", "--out", "report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "noise ceiling 0.933" in page and "0.871" not in page


@after_the_first_release
def test_a_stored_board_verifies_and_keeps_its_figures(cli, release):
    assert "1 verified, 0 refused." in cli("verify", "board").out
    (row,) = csv.DictReader(io.StringIO(cli("leaderboard", "show", "--board", "board", "--format", "csv").out))
    stored = json.loads((release / "run" / "result.json").read_bytes())
    headlines = {name: task["metrics"][task["headline"]]["value"] for name, task in stored["tasks"].items()}
    assert {name: float(row[name]) for name in headlines} == pytest.approx(headlines)
    run = read_run(release / "run")
    overall = run.result.overall["study"]
    tasks = {name: run.task(name) for name in overall.weights}
    derived = overall_result(overall.weights, tasks, {name: run.records(task) for name, task in tasks.items()}, CAUSAL)
    assert derived.value == pytest.approx(stored["overall"]["study"]["value"])


@only_in("0.2.0")
def test_an_entry_that_was_ranked_on_little_of_its_answer_says_why_it_no_longer_is(cli, release):
    assert "over half of its answer" in cli("leaderboard", "show", "--board", "board").out


@only_in("0.2.0")
def test_recipes_keep_their_settings_and_defaults(conventions):
    for name, defaults in conventions["recipe_defaults"].items():
        assert read_recipe(name).model_dump(include=set(defaults)) == defaults
        written = YAML(typ="safe").load(Path("recipes", f"{name}.yaml"))
        assert read_recipe(f"recipes/{name}.yaml").model_dump(include=set(written)) == written


@after_the_first_release
def test_tasks_and_suites_keep_their_names(conventions):
    assert set(conventions["tasks"].split()) <= set(builtin_tasks())
    assert [load_suite(name).name for name in conventions["suites"].split()] == conventions["suites"].split()


@after_the_first_release
def test_output_keeps_its_formats_columns_and_keys(cli, conventions):
    for command in conventions["commands"]:
        assert "distilgpt2" in cli(*command.split()).out, command
    for command, columns in conventions["columns"].items():
        assert set(columns.split()) <= set(next(csv.reader(io.StringIO(cli(*command.split()).out)))), command
    comparison = json.loads(cli("compare", "run", "run", "--json").out)
    assert set(conventions["comparison"].split()) <= comparison.keys()
    assert set(conventions["compared_task"].split()) <= comparison["tasks"]["replies"].keys()
    assert set(conventions["surprisal"].split()) <= rejoinder.surprisal(Seeded("ours"), "Yes.")[0].keys()


def save_as_format_1(folder, base, added_tokens, note, **model):
    """Weights are never committed, so a trained scorer's layout is spelled out here."""
    small_tokenizer(base).save_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(added_tokens, special_tokens=True)
    tokenizer.save_pretrained(folder)
    network = tiny(tokenizer=tokenizer, rejoinder={"format_version": 1, **note}, **model)
    network.save_pretrained(folder)
    (folder / "training.json").write_text('{"corpus": "Switchboard"}')
    return network, tokenizer


def scored(folder):
    checkpoint = find_checkpoint(str(folder))
    assert checkpoint.training == {"corpus": "Switchboard"}
    return scores(load_adapter(checkpoint, Options()), [REPLY])[0]


def test_a_pair_scorer_of_format_1_scores_the_same(tmp_path):
    settings = {"encoding": "cross", "turn_token": True, "separator": True, "head": "mlp", "pooling": "cls"}
    note = {"model": "pair", "settings": settings | {"context_turns": 3, "context_tokens": 48}}
    encoder, tokenizer = save_as_format_1(tmp_path, BERT, ["[eos]"], note, model_type="bert", auto_class=AutoModel)
    state, head = encoder(**tokenizer("did he call [eos]", "no", return_tensors="pt")).last_hidden_state[0, 0], {}
    for layer, width in ((0, 32), (3, 32), (6, 1)):
        head[f"{layer}.weight"], head[f"{layer}.bias"] = weight, bias = torch.randn(width, 32) / 6, torch.randn(width)
        state = weight @ (state.relu() if layer else state) + bias
    save_file(head, tmp_path / "head.safetensors")
    assert scored(tmp_path).value == pytest.approx(state.item(), abs=1e-4)


def test_a_bi_encoder_of_format_1_scores_the_same(tmp_path):
    settings = {"encoding": "bi", "turn_token": False, "separator": False, "head": "linear", "pooling": "mean"}
    note = {"model": "pair", "settings": settings | {"context_turns": 3, "context_tokens": 48}}
    encoder, tokenizer = save_as_format_1(tmp_path, BERT, [], note, model_type="bert", auto_class=AutoModel)
    sides = [encoder(**tokenizer(text, return_tensors="pt")).last_hidden_state[0] for text in ("did he call", "no")]
    weight, bias = torch.randn(1, 64) / 6, torch.randn(1)
    save_file({"0.weight": weight, "0.bias": bias}, tmp_path / "head.safetensors")
    expected = weight @ torch.cat([side.mean(0) for side in sides]) + bias
    assert scored(tmp_path).value == pytest.approx(expected.item(), abs=1e-4)


def test_a_turngpt_of_format_1_scores_the_same(tmp_path):
    added, note = ["<ts>", "<speaker1>", "<speaker2>"], {"model": "turngpt", "settings": {}}
    model, tokenizer = save_as_format_1(tmp_path, GPT2, added, note, model_type="gpt2")
    context, reply = [tokenizer.bos_token_id, *tokenizer(" did he call<ts>").input_ids], tokenizer(" no").input_ids
    first, second = tokenizer.convert_tokens_to_ids(added[1:])
    speakers = torch.tensor([[first] * len(context) + [second] * len(reply)])
    expected = causal_logprobs(model, context + reply, token_type_ids=speakers)[-len(reply) :]
    assert scored(tmp_path).logprobs == pytest.approx(expected, abs=1e-4)
