"""SmolLM2 behind llama-cpp-python's server, llama-server and Ollama, against its local scores."""

import json
import math
import os
from pathlib import Path

import pytest
from llama_cpp_servers import SMOLLM, free_port, serving, serving_by_ollama, write_gguf
from questions import write_quiz
from studies import write_study
from tiny_models import real, scores

import rejoinder
from rejoinder.engine.cache import Cache
from rejoinder.model_adapters import ModelError, Options, Request, find_model

PROGRAMS = Path(os.environ.get("REJOINDER_LLAMA_CPP", ""), "bin")

pytestmark = [
    pytest.mark.downloads,
    pytest.mark.slow,
    pytest.mark.usefixtures("fresh_cache"),
    pytest.mark.skipif(not (PROGRAMS / "llama-server").exists(), reason="needs REJOINDER_LLAMA_CPP (CONTRIBUTING.md)"),
]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    path = write_gguf(tmp_path_factory.mktemp("gguf") / "smollm.gguf")
    yield path
    path.unlink()


def test_llama_cpp_python_gives_the_local_scores(weights):
    requests = [
        Request("The nurse said “no” to Zoë."),
        Request("She said that he did not.", (17, 20)),
        Request("No, he did not.", context=("Did he adopt a dog?",)),
        Request("No, he did not.", context=()),
    ]
    question = Request("1", context=("Which is an animal?\n1) A chair\n2) A horse\nAnswer:",), is_answer=True)
    command = [
        PROGRAMS / "python",
        "-m",
        "llama_cpp.server",
        "--model",
        weights,
        "--n_threads",
        1,
        "--n_threads_batch",
        1,
    ]
    with serving(command, free_port()) as (_, address):
        served = find_model("openai:smollm", None, Options(base_url=address)).load()
        found = scores(served, requests)
        (answer,) = scores(served, [question])
    (expected,) = scores(real(SMOLLM), [question])
    assert served.description.options["scored_by"] == "echo and top 20 tokens"
    assert answer.value == pytest.approx(math.exp(sum(expected.logprobs)), rel=0.02)
    # It is off by a position after any other start.
    assert served.description.start_tokens == {"auto": "<|im_start|>", "sentence": "<|im_start|>"}
    for own, expected in zip(found, scores(real(SMOLLM, start_token="<|im_start|>"), requests), strict=True):
        assert own.logprobs == pytest.approx(expected.logprobs, abs=0.03)


@pytest.mark.filterwarnings("ignore:quiz")
def test_llama_server_is_asked_is_refused_for_texts_and_may_be_killed(weights, tmp_path, monkeypatch):
    tasks = [write_quiz(tmp_path, items=4), write_study(tmp_path) / "agreement.yaml"]
    command, port = (
        [PROGRAMS / "llama-server", "--model", weights, "--jinja", "--threads", 1, "--ctx-size", 2048],
        free_port(),
    )
    write, answered = Cache.write, []
    monkeypatch.setattr("rejoinder.model_adapters.served.calls._FEWEST_IN_A_ROUND", 5)
    monkeypatch.setattr("rejoinder.model_adapters.served.calls._TURNS_IN_A_ROUND", 1)

    def write_and_kill(cache, answers):
        write(cache, answers)
        answered.extend({question.context for question in answers if isinstance(question, Request)})
        if len(answered) == 5:
            process.kill()

    def evaluate(**options):
        return rejoinder.evaluate("openai:smollm", base_url=address, tasks=tasks, progress=False, **options)

    monkeypatch.setattr(Cache, "write", write_and_kill)
    with serving(command, port) as (process, address), pytest.raises(ModelError, match="stopped answering"):
        evaluate(retries=1, concurrency=2)
    assert len(answered) == 5
    with serving(command, port):
        result = evaluate(out=tmp_path / "served")
    assert len(answered) == len(set(answered)) == 12
    assert "gives no log-probabilities for a prompt" in result["not_applicable"]["agreement"]
    rejoinder.evaluate(SMOLLM, chat=True, tasks=tasks[:1], out=tmp_path / "local", progress=False)
    found, expected = (
        [json.loads(line)["score"] for line in (tmp_path / run / "items.jsonl").open()] for run in ("served", "local")
    )
    assert found == pytest.approx(expected, abs=0.01)


def test_ollama_gives_the_local_answers_in_any_script_and_its_cut_is_noticed(weights, tmp_path):
    prompts = ["Which is an animal?\n1) A chair\n2) A horse\nAnswer:"]
    # Most replies to these open with a part of a character.
    prompts += [f"{animal}は動物ですか。\n1) はい\n2) いいえ\n答え:" for animal in "猫犬馬"]
    requests = [Request(label, context=(prompt,), is_answer=True) for prompt in prompts for label in "12"]
    # Ollama's template lacks the model's default system prompt.
    chat = {"chat": True, "system": "Answer with a number."}
    with serving_by_ollama(PROGRAMS / "ollama", weights, tmp_path / "home", context=256) as address:
        served = find_model("openai:smollm", None, Options(base_url=address, **chat)).load()
        found = [score.value for score in scores(served, requests)]
        with pytest.raises(ModelError, match="cut the prompt to 256 tokens"):
            scores(served, [Request("1", context=("dog " * 260,), is_answer=True)])
    assert served.description.options["scored_by"] == "top 20 tokens"
    expected = [math.exp(sum(score.logprobs)) for score in scores(real(SMOLLM, **chat), requests)]
    assert found == pytest.approx(expected, rel=0.02)
