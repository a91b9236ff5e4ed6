"""The start token and what a tokenizer does to a slot, from the task file to the result."""

import json

import pytest
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from studies import Seeded, replace_in
from synthetic_runs import edit_json, make_run
from tiny_models import BERT, GPT2, causal_logprobs, real, save_tiny, small_tokenizer, tiny
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

import rejoinder
from rejoinder.leaderboard import read_run
from rejoinder.sweeps.sweep import _warn_of_unequal_starts

TASK = """data: s.csv
text: '{{{{subject}}}} {{{{verb}}}}'
conditions: {{verb: [is, are]}}
score: {score}
metrics: {{margin: {{mean: is - are}}}}
"""
SLOT, SENTENCE = TASK.format(score="{slot: verb}"), TASK.format(score="sentence_total")
SUFFIX = """data: s.csv
text: '{{subject}} walk{{ending}} home.'
conditions: {ending: [ed, s]}
score: {slot: ending}
metrics: {past: {holds: ed > s}}
"""


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / "s.csv").write_text("subject\nThe key to the cabinets\n")
        (tmp_path / f"{name}.yaml").write_text(text)
        return tmp_path / f"{name}.yaml"

    return written


def margin_after(start):
    adapter = real(GPT2)
    ids = [adapter.tokenizer(f"{start}The key to the cabinets {verb}").input_ids for verb in ("is", "are")]
    is_, are = (causal_logprobs(adapter.model, own)[-1] for own in ids)
    return pytest.approx(is_ - are, abs=1e-4)


def margins(result):
    return [(task["start_token"], task["metrics"]["margin"]["value"]) for task in result["tasks"].values()]


@pytest.mark.downloads
def test_each_task_gets_its_own_start_token_and_the_flag_goes_first(write, fresh_cache):
    eos = "<|endoftext|>"
    tasks = [write("slot", SLOT), write("sentence", SENTENCE), write("set", SENTENCE + "start_token: if_needed")]
    tasks.append(write("bare", SLOT + "start_token: none"))
    with_start, without = (eos, margin_after(eos)), ("", margin_after(""))
    assert margins(rejoinder.evaluate(GPT2, tasks=tasks)) == [with_start, with_start, without, without]
    flagged = rejoinder.evaluate(GPT2, tasks=tasks, start_token="auto")
    assert margins(flagged) == [with_start] * 4 and flagged["model"]["options"] == {"start_token": "auto"}


@pytest.mark.downloads
def test_a_token_that_straddles_its_slot_is_shown_counted_and_warned_of(cli, write, tmp_path):
    assert real(GPT2).tokenizer.tokenize(" walked walks") == ["Ġwalked", "Ġwalks"]
    checked = cli("tasks", "check", write("suffix", SUFFIX), "--model", GPT2).out
    assert "<|endoftext|>|The| key| to| the| cabinets|[ walked]" in checked
    assert "2 scored tokens reach beyond the slot" in checked and "The first is item 1 ed." in checked
    done = cli("run", GPT2, "--tasks", tmp_path / "suffix.yaml", "--out", tmp_path / "run")
    assert "2 scored tokens reach beyond" in done.err and "The first is item 1 ed;" in done.err
    assert "Scored after '<|endoftext|>': suffix." in done.out and "may miss too often: suffix." in done.out
    assert read_run(tmp_path / "run").result.tasks["suffix"].straddling_tokens == 2
    assert "straddling_tokens" in cli("export", tmp_path / "run").out


@pytest.mark.downloads
def test_check_finds_conditions_that_a_tokenizer_cannot_tell_apart(cli, write, tmp_path):
    tokenizer = small_tokenizer(BERT)
    tiny("bert", tokenizer, AutoModelForMaskedLM).save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    task = write("faces", SLOT.replace("[is, are]", "{is: ☺, are: ☹}"))
    assert "No problems found" in cli("tasks", "check", task).out
    found = cli("tasks", "check", task, "--model", tmp_path / "model").out
    assert "the same tokens, so they always tie" in found and "unknown to the tokenizer" in found


@pytest.mark.parametrize(
    ("task", "said"),
    [
        (SENTENCE + "start_token: if_needed", "Start token: if_needed, so a sentence gets one only if"),
        (SENTENCE, "Start token: auto, so a causal model gets its own"),
        (SLOT + "start_token: '. '", "Start token: '. '"),
        (SLOT + "start_token: None", "line 6: the word 'None' itself"),
        (SLOT + "start_token: false", "line 6: the word 'false' itself"),
    ],
)
def test_check_says_how_texts_start(cli, write, task, said):
    done = cli("tasks", "check", write("task", task))
    assert said in done.out + done.err


def test_an_adapter_of_ones_own_takes_auto_and_refuses_a_start_that_it_would_ignore(write):
    assert rejoinder.evaluate(Seeded("mine"), tasks=write("auto", SLOT + "start_token: auto"))["tasks"]
    with pytest.raises(rejoinder.ModelError, match="decides how its texts start"):
        rejoinder.evaluate(Seeded("mine"), tasks=write("none", SLOT + "start_token: none"))


@pytest.mark.downloads
def test_what_loading_warns_of_is_recorded_and_said_again_from_the_cache(cli, tmp_path, fresh_cache):
    model = save_tiny(tmp_path / "private" / "model")
    small_tokenizer(BERT).save_pretrained(model)
    first, again = (cli("run", model, "--tasks", "bundled_target_preference", "--out", tmp_path / "run") for _ in "12")
    (warning,) = read_run(tmp_path / "run").result.model.warnings
    assert first.err.count(warning) == again.err.count(warning) == 1 and "Scoring" not in again.err
    assert cli("submit", tmp_path / "run", "--board", tmp_path / "board", "--trained-on", "no").code == 0
    (submitted,) = json.loads(next(tmp_path.glob("board/*/result.json")).read_bytes())["model"]["warnings"]
    assert "private" not in submitted and "tokenizer" in submitted


@pytest.mark.downloads
def test_a_sweep_that_is_done_already_still_warns_and_tabulates_flaws(cli, write, tmp_path):
    models = [save_tiny(tmp_path / f"checkpoint-{seed}", seed=seed) for seed in (1, 2)]
    task = write("suffix", SUFFIX.replace("walk", "nurs").replace("[ed, s]", "{ed: e, s: es}"))
    first, again = (cli("sweep", *models, "--tasks", task, "--out", tmp_path / "out") for _ in "12")
    assert first.err.count("reach beyond") == again.err.count("reach beyond") == again.err.count("done already") == 2
    assert '"straddling_tokens"' in (tmp_path / "out" / "sweep.csv").read_text(encoding="utf-8-sig")


def test_a_sweep_says_when_only_some_models_get_a_start_token(tmp_path):
    results = [read_run(make_run(tmp_path / name, tasks=["bundled_ellipsis"], limit=2)).result for name in "ab"]
    for result, start in zip(results, ("", "<s>"), strict=True):
        result.tasks["bundled_ellipsis"].start_token = start
    with pytest.warns(UserWarning, match="give --start-token auto"):
        _warn_of_unequal_starts(results)


@pytest.mark.downloads
def test_an_adapter_that_is_partly_ignored_or_partly_missing(tmp_path):
    base = AutoModelForCausalLM.from_pretrained(save_tiny(tmp_path / "base"))
    lora = LoraConfig(target_modules=["c_attn"], fan_in_fan_out=True, init_lora_weights=False)
    get_peft_model(base, lora).save_pretrained(tmp_path / "lora")
    edit_json(tmp_path / "lora/adapter_config.json", lambda config: config.update(alpha_pattern={"nowhere": 64}))
    with pytest.warns(UserWarning, match="nowhere"):
        rejoinder.surprisal(tmp_path / "lora", "yes")
    weights = tmp_path / "lora/adapter_model.safetensors"
    save_file({name: value for name, value in load_file(weights).items() if ".h.1." not in name}, weights)
    with pytest.raises(rejoinder.ModelError, match="lacks weights that its config asks for"):
        rejoinder.surprisal(tmp_path / "lora", "yes")


def test_a_run_and_a_board_from_before_the_default_start_token_keep_their_meaning(cli, write, tiny_causal, tmp_path):
    """`if_needed` is hashed as no choice was then, so this makes the files that 0.2.0 made."""
    task, board = write("old", SENTENCE + "start_token: if_needed"), tmp_path / "board"
    stored = rejoinder.evaluate(tiny_causal, tasks=task, out=tmp_path / "run")["tasks"]["old"]
    edit_json(tmp_path / "run" / "result.json", lambda result: result["tasks"]["old"]["definition"].pop("start_token"))
    (tmp_path / "suite.yaml").write_text("tasks: [old.yaml]\noverall: [old]")
    replace_in(task, "{mean: is - are}", "{holds: is > are, chance: 0.5}")
    assert cli("leaderboard", "new", board, "--suite", tmp_path / "suite.yaml").code == 0
    replace_in(task, "start_token: if_needed", "")

    run = read_run(tmp_path / "run")
    assert (run.task("old").scoring_hash, run.task("old").spec.start_token) == (stored["scoring_hash"], "if_needed")
    assert cli("submit", tmp_path / "run", "--board", board).code == 0
    today = rejoinder.evaluate(tiny_causal, tasks=task, out=tmp_path / "new")["tasks"]["old"]
    assert (stored["start_token"], today["start_token"]) == ("", "<|endoftext|>")
    refused = cli("submit", tmp_path / "new", "--board", board, "--add")
    assert refused.code and "see the changelog" in refused.err + refused.out
