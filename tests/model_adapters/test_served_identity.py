"""A server's name for a model says nothing of its weights, and no figure may mix two models."""

import itertools
import random

import pytest
from fake_server import refusal, writing
from questions import right_label, write_quiz
from serving import evaluated, throw

from rejoinder.model_adapters import ModelError

pytestmark = pytest.mark.filterwarnings("ignore:quiz", "ignore:.*answers otherwise than it did before")


def model(sure, is_right=True, **settings):
    """It gives one option the probability `sure`. On the quiz that is the right one, or else always the first."""

    def next_tokens(prompt, written):
        chosen = right_label(prompt) if is_right and "true of" in prompt else "1" if is_right else "2"
        confidence = sure() if callable(sure) else sure
        return None if written else {label: confidence if label == chosen else (1 - confidence) / 2 for label in "123"}

    return writing(next_tokens, **settings)


def is_quiz(body):
    return "true of" in body["messages"][-1]["content"]


def asked(server):
    """How many of the quiz's prompts it got since the last call."""
    count = sum(map(is_quiz, server.requests))
    server.requests.clear()
    return count


def distance(result):
    return result["tasks"]["quiz"]["metrics"]["distance"]["value"]


def from_people(sure):
    """The distance of such a model from people, of whom 3/4 are right and 1/4 say "neither"."""
    return (abs(sure - 0.75) + abs((1 - sure) / 2 - 0.25) + (1 - sure) / 2) / 2


def after(server, count, act):
    """`act` is called at every request from so many of the quiz's prompts on."""
    answered = []

    def meddle(body, reply):
        answered.extend([body] * is_quiz(body))
        if len(answered) >= count:
            act()
        return reply

    server.meddle = meddle


@pytest.mark.parametrize("count", [50, 89])
def test_scores_from_other_weights_midway_reach_neither_a_result_nor_the_cache(serve, tmp_path, count):
    server, quiz = serve(chat=model(0.9)), write_quiz(tmp_path, items=30)
    after(server, count, lambda: server.routes.update({"/v1/chat/completions": model(0.6)}))
    with pytest.raises(ModelError, match="weights or settings have changed"):
        evaluated(server, quiz, concurrency=1)
    server.meddle = lambda body, reply: reply
    assert distance(evaluated(server, quiz)) == pytest.approx(from_people(0.6))
    server.routes["/v1/chat/completions"] = model(0.9)
    asked(server)
    assert distance(evaluated(server, quiz)) == pytest.approx(from_people(0.9))
    assert asked(server) == 90 - count // 40 * 40


def test_other_weights_midway_are_noticed_without_any_probabilities(serve, tmp_path):
    server = serve(chat=model(0.9, lists=False))
    after(server, 3, lambda: server.routes.update({"/v1/chat/completions": model(0.9, False, lists=False)}))
    with pytest.raises(ModelError, match="weights or settings have changed"):
        evaluated(server, write_quiz(tmp_path, items=3))


def test_two_confident_models_are_told_apart(serve, tmp_path):
    server, quiz = serve(chat=model(0.9996)), write_quiz(tmp_path, items=2)
    first = evaluated(server, quiz)
    assert evaluated(server, quiz)["model"]["signature"] == first["model"]["signature"] and asked(server) == 6
    server.routes["/v1/chat/completions"] = model(0.996)
    second = evaluated(server, quiz)
    assert (distance(first), distance(second)) == pytest.approx((from_people(0.9996), from_people(0.996)))
    assert second["model"]["signature"] not in (None, first["model"]["signature"])


def test_whole_names_are_compared_and_not_recorded(serve, tmp_path):
    server, quiz, signatures = serve(chat=model(0.9)), write_quiz(tmp_path, items=2), set()
    for step in (100, 900):
        server.name = f"/ckpt/step{step}/model.gguf"
        result = evaluated(server, quiz)
        signatures.add(result["model"]["signature"])
        assert asked(server) == 6 and "/ckpt" not in str(result)
    assert len(signatures) == 2


@pytest.mark.parametrize("kind", ["samples", "noisy"])
def test_what_cannot_be_told_apart_is_cached_only_to_resume_one_run(serve, tmp_path, kind):
    sure = itertools.cycle([0.7, 0.9, 0.8, 0.95, 0.6]).__next__
    server = serve(chat=model(0.9, lists=False) if kind == "samples" else model(sure))
    quiz = write_quiz(tmp_path, items=20)
    after(server, 45, lambda: throw(refusal(503, "Gone")))
    with pytest.raises(ModelError, match="the same command goes on"):
        evaluated(server, quiz, concurrency=1, retries=0)
    server.meddle = lambda body, reply: reply
    asked(server)
    assert evaluated(server, quiz)["model"].get("signature") is None and asked(server) == 20
    evaluated(server, quiz)
    assert asked(server) == 60


def test_rounding_is_not_taken_for_other_weights(serve, tmp_path):
    noise = random.Random(0)
    server, quiz = serve(chat=model(lambda: noise.gauss(0.6, 0.002))), write_quiz(tmp_path, items=30)
    assert evaluated(server, quiz, concurrency=1)["model"]["signature"] == evaluated(server, quiz)["model"]["signature"]
    assert asked(server) == 90


def test_a_sweep_takes_served_models_but_not_one_under_two_names(serve, cli, tmp_path):
    models = {"step100": model(0.6), "step900": model(0.9), "step950": model(0.9)}
    server = serve(chat=lambda body: models[body["model"]](body))
    flags = ("--base-url", server.url, "--tasks", write_quiz(tmp_path, items=2), "--out", tmp_path / "sweep")
    done = cli("sweep", *(f"openai:{name}" for name in models), *flags)
    assert done.code == 1 and "openai:step950: It answers just as openai:step900 does" in done.err
    table = (tmp_path / "sweep/sweep.csv").read_text().splitlines()
    for name, sure in (("step100", 0.6), ("step900", 0.9)):
        assert any(name in row and "distance" in row and f"{from_people(sure):g}" in row for row in table)
    assert "is done already" in cli("sweep", "openai:step100", *flags).err
    for more, cause in ((("--revisions", "a,b"), "plain Hub ids"), (("--ray", "local"), "--concurrency")):
        refused = cli("sweep", "openai:step100", *flags, "--no-cache", *more)
        assert refused.code == 1 and cause in refused.err
