"""A served model that is asked: its answers, from listed tokens or from sampled replies."""

import json

import pytest
from fake_server import chat
from questions import right_label, write_quiz
from serving import connected, evaluated
from tiny_models import scores

from rejoinder.model_adapters import ModelError, Request
from rejoinder.model_adapters.served.answers import label_in

pytestmark = pytest.mark.usefixtures("fresh_cache")


def knowing(prompt):
    label = right_label(prompt) if "true of" in prompt else "1"
    return {label: 0.5, f" {label}": 0.1, "The": 0.2} | {other: 0.1 for other in "123" if other != label}


@pytest.mark.parametrize(("most", "refused"), [(20, ()), (5, ("max_tokens",))])
def test_answers_from_listed_tokens(serve, cli, tmp_path, most, refused):
    server = serve(chat=chat(knowing, refused=refused, most_listed=most))
    flags = ("--base-url", server.url, "--tasks", write_quiz(tmp_path), "--dry-run", "--json")
    assert json.loads(cli("run", "openai:model", *flags).out)["openai:model"][-1]["requests"] == 36
    assert not any("true of" in body["messages"][-1]["content"] for body in server.requests)
    result = evaluated(server, tmp_path / "quiz.yaml", chat=True, system="Be brief.")
    quiz = result["tasks"]["quiz"]
    assert result["model"]["options"]["scored_by"] == f"top {most} tokens"
    assert server.requests[-1]["messages"][0] == {"role": "system", "content": "Be brief."}
    assert sum("true of" in body["messages"][-1]["content"] for body in server.requests) == 36
    assert (quiz["metrics"]["distance"]["value"], quiz["answers"]["outside"]) == pytest.approx((0.125, 0.2))


def test_a_reply_that_was_broken_off_is_no_answer(serve, tmp_path):
    server = serve(chat=chat())
    aborted = {"choices": [{"message": {"role": "assistant", "content": None}, "finish_reason": "abort"}]}
    server.meddle = lambda body, reply: aborted if "true of" in body["messages"][-1]["content"] else reply
    with pytest.raises(ModelError, match="broke the reply off"):
        evaluated(server, write_quiz(tmp_path))


@pytest.mark.parametrize("part", [0.001, 0.4])
def test_a_label_of_several_tokens_is_refused_but_not_for_a_stray_part(serve, part):
    adapter = connected(serve(chat=chat(lambda prompt: {"Yes": 0.5, "Un": part})))
    answers = [Request(label, context=("Well?",)) for label in ("Yes", "Unsure")]
    if part > 0.01:
        with pytest.raises(ModelError, match="seems to have several"):
            scores(adapter, answers)
    else:
        assert [score.value for score in scores(adapter, answers)] == [pytest.approx(0.5), None]


def test_a_label_that_is_not_listed_is_counted(serve, tmp_path):
    server = serve(chat=chat(lambda prompt: {"1": 0.6, "2": 0.3, "3": 0}))
    with pytest.warns(UserWarning, match="36 labels were not among the tokens"):
        assert evaluated(server, write_quiz(tmp_path))["tasks"]["quiz"]["answers"]["unlisted"] == 36


@pytest.mark.parametrize(
    ("settings", "thinking"),
    [
        ({}, ""),
        ({"refused": ("logprobs", "n", "max_tokens")}, ""),
        ({"first_tokens": lambda prompt: {"1": 1.0}}, ""),
        ({"first_tokens": lambda prompt: {"<think>": 0.9, "1": 0.1}}, "<think>1 or 2?</think>\n"),
        ({"first_tokens": lambda prompt: {"Okay": 0.9, "1": 1e-6}}, "Okay, 1 or 2?\n</think>\n\n"),
    ],
)
def test_answers_are_sampled_where_there_is_nothing_else(serve, tmp_path, settings, thinking):
    drawn = {}

    def reply(prompt):
        drawn[prompt] = drawn.get(prompt, 0) + 1
        is_vague = "true of" not in prompt or drawn[prompt] == 4
        return thinking + ("Either 1 or 2." if is_vague else f"**{right_label(prompt)})** It is.")

    server = serve(chat=chat(reply=reply, **settings))
    result = evaluated(server, write_quiz(tmp_path), samples=4)
    quiz = result["tasks"]["quiz"]
    assert result["model"]["options"]["scored_by"] == "4 samples"
    assert any(4096 in body.values() for body in server.requests) == bool(thinking)
    assert (quiz["metrics"]["accuracy"]["value"], quiz["answers"]["outside"]) == (1, 0.25)


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        *(("2", "2"), (" 2.\n", "2"), ("(2) A horse", "2"), ("Answer: **1**", "1"), ("no, he is not", "No")),
        *(("1 or 2", None), ("1, 2", None), ("1.5", None), ("12", None), ("A cat", None), ("Not sure", None)),
        *(("", None), ("I cannot say.", None), ("1) Yes\n2) No", None), ("A. A cat", "A")),
        *(("-1", "-1"), ("- 1", "1"), ("+1", "1"), ("\u22121.", "-1"), ("-2", None), ("1, or maybe 2", None)),
        *(("A, I or 2", None), ("I, a cat", "I")),
    ],
)
def test_a_reply_is_never_guessed_at(reply, label):
    assert label_in(reply, {own: own for own in ("1", "2", "-1", "A", "I", "Yes", "No")}) == label


def test_a_served_entry_is_marked_as_not_pinned(serve, cli, tmp_path):
    server, board = serve(chat=chat(knowing)), tmp_path / "board"
    assert cli("leaderboard", "new", board, "--tasks", write_quiz(tmp_path)).code == 0
    flags = ("--base-url", server.url, "--tasks", tmp_path / "quiz.yaml", "--out", tmp_path / "run")
    assert cli("run", "openai:/home/ann/model.gguf", *flags, "--submit", "--board", board).code == 0
    assert "served, not pinned" in cli("leaderboard", "show", "--board", board).out
    assert "NOT rescored: it is a served model" in cli("verify", board, "--rescore", "1").out
    assert "weights are not pinned" in cli("methods", tmp_path / "run").out
    assert cli("leaderboard", "build", "--board", board, "--out", tmp_path / "site").code == 0
    (page,) = (tmp_path / "site/models").iterdir()
    assert "Not pinned" in page.read_text() and "/home/ann" not in page.read_text()
