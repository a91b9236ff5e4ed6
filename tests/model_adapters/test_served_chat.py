"""Chat services that draw from a known distribution, and get in the way of reading it as real ones do."""

import itertools
import json

import pytest
from fake_server import Reply, chat, refusal, writing
from questions import write_quiz
from serving import KEY, connected, evaluated, throw
from tiny_models import scores

from rejoinder.model_adapters import ModelError, Options, Request, find_model

SHARES = {"1": 0.6, "2": 0.25, "3": 0.15}


def answering(prompt, written):
    return None if written else SHARES


def scripted(*tokens):
    return lambda prompt, written: {tokens[len(written)]: 0.99999, "?": 0.00001} if len(written) < len(tokens) else None


def shares(adapter, prompt="Which?"):
    requests = [Request(label, context=(prompt,), is_answer=True) for label in SHARES]
    return [score.value for score in scores(adapter, requests)]


def route(adapter):
    return adapter.description.options["scored_by"]


@pytest.mark.parametrize("keeps", [1, 0.5])
@pytest.mark.parametrize("lists", [True, False])
def test_a_prompt_that_the_server_cuts_is_refused(serve, keeps, lists):
    server = serve(chat=writing(answering, lists, context=4096, keeps=keeps))
    for lengths in ([8020], [4097], [100, 2048, 3000, 4000, 4100]):
        adapter = connected(server)
        for length in lengths[:-1]:
            assert sum(shares(adapter, "word " * length)) == pytest.approx(1)
        with pytest.raises(ModelError, match=f"cut the prompt to {int(4096 * keeps):,} tokens"):
            shares(adapter, "word " * lengths[-1])


def test_few_requests_show_that_no_prompt_was_cut(serve):
    server = serve(chat=writing(answering, context=4096))
    scores(connected(server), [Request("1", context=("word " * n,), is_answer=True) for n in range(100, 900, 20)])
    assert sum(body["messages"][-1]["content"].startswith("a 1") for body in server.requests) < 15


@pytest.mark.parametrize("end", ["</think>", "[/THINK]"])
def test_reasoning_that_the_template_opened_is_no_answer_though_it_begins_as_one(serve, end):
    def reasoning(prompt, written):
        steps = 5000 if "hard" in prompt else 40
        return scripted("1", ".", *[" First"] * steps, end, "\n\n", "2")(prompt, written)

    adapter = connected(serve(chat=writing(reasoning)), samples=2)
    assert shares(adapter) == [0, 1, 0]
    assert shares(adapter, "A hard one.") == [0, 0, 0]


@pytest.mark.parametrize("blank", [" ", "\n", ""])
def test_labels_are_read_past_a_blank_first_token(serve, blank):
    steps = {(): {blank: 0.9, "1": 0.07, "2": 0.03}, (blank,): {"2": 0.7, "1": 0.1, "3": 0.2}}
    adapter = connected(serve(chat=writing(lambda prompt, written: steps.get(written))))
    assert shares(adapter) == pytest.approx([0.07 + 0.9 * 0.1, 0.03 + 0.9 * 0.7, 0.9 * 0.2])


def test_each_likely_blank_is_followed_whichever_is_drawn(serve):
    steps = {(): {" ": 0.3, "\n": 0.6, "3": 0.1}, (" ",): {"1": 1}, ("\n",): {"\n": 0.5, "1": 0.5}}
    steps["\n", "\n"] = {"2": 1}
    adapter = connected(serve(chat=writing(lambda prompt, written: steps.get(written))))
    for _ in range(5):
        assert shares(adapter) == pytest.approx([0.6, 0.3, 0.1])


def test_a_blank_after_which_the_reply_may_end_is_still_followed(serve):
    endings = itertools.cycle([None, {"2": 0.9, "1": 0.1}])
    steps = {(): lambda: {" ": 0.999, "3": 0.001}, (" ",): endings.__next__}
    adapter = connected(serve(chat=writing(lambda prompt, written: steps.get(written, dict)())))
    for _ in range(3):
        assert shares(adapter) == pytest.approx([0.0999, 0.8991, 0.001])


@pytest.mark.parametrize("lists", [True, False])
def test_an_option_gets_its_label_with_any_punctuation_and_its_text(serve, lists):
    steps = {(): {"Definitely": 0.5, "1": 0.1, "2.": 0.2, "Maybe": 0.15, "Hm": 0.05}}
    steps["Definitely",] = {" no": 0.7, " yes": 0.2, " so": 0.1}
    adapter = connected(serve(chat=writing(lambda prompt, written: steps.get(written), lists)), samples=2000)
    texts = {"1": "Definitely yes", "2": "Definitely no", "3": "Maybe"}
    requests = [Request(label, context=("So?",), is_answer=True, other_forms=(texts[label],)) for label in texts]
    found = [score.value for score in scores(adapter, requests)]
    assert found == pytest.approx([0.1 + 0.5 * 0.2, 0.2 + 0.5 * 0.7, 0.15], abs=1e-6 if lists else 0.03)
    assert not lists or shares(adapter) == [pytest.approx(0.1), None, None], "bare labels count alone"


@pytest.mark.parametrize("defaults", [{"top_p": 0.8}, {"top_k": 2}, {"min_p": 0.3}])
@pytest.mark.parametrize("is_strict", [False, True])
def test_the_servers_own_sampling_settings_are_turned_off(serve, defaults, is_strict):
    server = serve(chat=writing(answering, defaults=defaults))
    if is_strict:
        server.meddle = lambda body, reply: (
            throw(refusal(400, "No such value")) if body.get("top_k") == 0 or "repeat_penalty" in body else reply
        )
    assert shares(connected(server)) == pytest.approx([0.6, 0.25, 0.15])


def test_samples_come_from_the_whole_distribution_and_differ_under_a_fixed_seed(serve):
    server = serve(chat=writing(answering, lists=False, defaults={"top_p": 0.8}))
    assert shares(connected(server, samples=2000)) == pytest.approx([0.6, 0.25, 0.15], abs=0.03)
    server = serve(chat=writing(answering, lists=False, defaults={"seed": 7}))
    server.meddle = lambda body, reply: throw(refusal(400, "One at a time")) if "n" in body else reply
    assert max(shares(connected(server, samples=40))) < 1


def emptied(reply):
    return reply | {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}


PASSING_FAULTS = {
    "an empty reply": (emptied, 1),
    "errors with status 200": (lambda reply: {"error": {"message": "Upstream error", "code": 502}}, 2),
    "an outage": (lambda reply: throw(refusal(500, "Oops")), 4),
    "pages of html": (lambda reply: throw(Reply(200, b"<html>")), 3),
    "a refusal": (lambda reply: throw(refusal(400, "Not now")), 1),
}


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_no_passing_fault_at_any_point_of_the_check_changes_the_route(serve, fault):
    server, (damage, lasting) = serve(chat=writing(answering, defaults={"top_p": 0.8})), PASSING_FAULTS[fault]
    connected(server, chat=True)
    for first in range(len(server.requests) - 4):
        calls = itertools.count(-first)
        server.meddle = lambda body, reply, calls=calls: damage(reply) if 0 <= next(calls) < lasting else reply
        adapter = connected(server, chat=True, retries=2)
        assert route(adapter) == "top 20 tokens" and shares(adapter) == pytest.approx([0.6, 0.25, 0.15])


def test_a_server_whose_faults_never_settle_is_not_scored(serve):
    server, calls = serve(chat=writing(answering)), itertools.count()
    server.meddle = lambda body, reply: throw(refusal(500, "Oops")) if next(calls) % 5 == 1 else reply
    with pytest.raises(ModelError, match="fails now and then"):
        connected(server, retries=0)


def test_what_a_server_always_fails_at_is_what_it_does_not_offer(serve):
    server = serve(chat=writing(answering))
    server.meddle = lambda body, reply: throw(refusal(500, "No such thing")) if body.get("logprobs") else reply
    assert route(connected(server, retries=1)) == "10 samples"


def test_openais_error_at_the_output_limit_shows_a_model_that_reasons_first(serve):
    def reasoning(body):
        if body.get("max_completion_tokens", 4096) < 200 or "hard" in body["messages"][-1]["content"]:
            raise refusal(400, "Could not finish the message because max_tokens or model output limit was reached.")
        return chat(refused=("max_tokens", "top_p", "top_k", "logprobs"))(body)

    adapter = connected(serve(chat=reasoning))
    assert (route(adapter), shares(adapter), shares(adapter, "A hard one.")) == ("10 samples", [0, 1, 0], [0, 0, 0])


def test_a_service_that_forbids_logprobs_is_sampled_and_one_that_forbids_all_says_so(serve):
    forbidden = refusal(403, "You are not allowed to request logprobs from this model")
    server = serve(completions=lambda body: throw(forbidden), chat=chat())
    server.meddle = lambda body, reply: throw(forbidden) if body.get("logprobs") else reply
    adapter = connected(server)
    assert (route(adapter), shares(adapter)) == ("10 samples", [0, 1, 0])
    server.meddle = lambda body, reply: throw(refusal(403, "No access"))
    with pytest.raises(ModelError, match=r"No access.*OPENAI_API_KEY"):
        connected(server)


@pytest.mark.parametrize("withholds", ["ollama", "llama-server"])
def test_a_drawn_part_of_a_character_neither_stops_the_run_nor_moves_the_position(serve, withholds):
    steps = {(): {b"\xe3\x81": 0.7, "1": 0.2, "2": 0.1}, (b"\xe3\x81",): {b"\xaf": 0.9, b"\x84": 0.1}}
    adapter = connected(serve(chat=writing(lambda prompt, written: steps.get(written), withholds=withholds)))
    for _ in range(10):
        assert shares(adapter) == [pytest.approx(0.2), pytest.approx(0.1), None]


def test_other_shapes_of_reply(serve):
    listed = [{"token": "Ġ1", "logprob": -1}, {"token": "<0x32>", "logprob": -2.0}, {"token": "3", "logprob": None}]
    listed.append({"token": "4", "logprob": float("-inf"), "bytes": None})
    choice = {"message": {"content": [{"type": "text", "text": "1"}], "refusal": None}, "finish_reason": None}
    choice["logprobs"] = {"content": [{"token": "1", "top_logprobs": listed}], "refusal": None}
    server = serve(chat=lambda body: {"choices": [choice], "usage": None})
    server.name = None
    assert shares(connected(server)) == [pytest.approx(0.367879, abs=1e-6), pytest.approx(0.135335, abs=1e-6), None]
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "1."}]}, {"type": "text", "text": "3"}]
    assert shares(connected(serve(chat=chat(reply=lambda prompt: parts)))) == [0, 0, 1]


def thinking_unless_told(body):
    is_off = body.get("chat_template_kwargs") == {"enable_thinking": False}
    return writing(answering if is_off else scripted("<think>", "Hm.", "</think>", "2"))(body)


def test_extra_fields_turn_thinking_off_and_are_recorded_and_cached_apart(serve, cli, tmp_path):
    server, quiz = serve(chat=thinking_unless_told), write_quiz(tmp_path, items=2)
    fields = {"chat_template_kwargs": {"enable_thinking": False}}
    assert evaluated(server, quiz)["model"]["options"]["scored_by"] == "10 samples"
    done = cli("run", "openai:model", "--base-url", server.url, "--tasks", quiz, "--out", tmp_path / "run", "--json",
               "--extra-body", json.dumps(fields))  # fmt: skip
    options = json.loads(done.out)["model"]["options"]
    assert (options["scored_by"], json.loads(options["extra_body"])) == ("top 20 tokens", fields)
    for more, asked in (({}, 0), ({"route": "id-1"}, 6), ({"route": "id-2"}, 6)):
        server.requests.clear()
        evaluated(server, quiz, extra_body=fields | more)
        assert sum("true of" in body["messages"][-1]["content"] for body in server.requests) == asked


def test_no_secret_in_the_extra_fields_gets_into_a_file_or_a_message(serve, cli, tmp_path):
    fields = {"auth": {"pin": 81726354}, "password": "swordfish", "note": ["tok_9f8e7d6c", KEY], "effort": "low"}
    server = serve(completions=lambda body: throw(refusal(400, f"Cannot take {body}")), chat=writing(answering))
    done = cli("run", "openai:model", "--base-url", server.url, "--tasks", write_quiz(tmp_path, items=2),
               "--out", tmp_path / "run", "--extra-body", json.dumps(fields))  # fmt: skip
    assert done.code == 0 and server.requests[-1].items() >= fields.items()
    written = done.out + done.err + "".join(file.read_text() for file in tmp_path.rglob("*") if file.is_file())
    assert not any(secret in written for secret in ("81726354", "swordfish", "tok_9f8e7d6c", KEY))
    recorded = json.loads((tmp_path / "run/result.json").read_text())["model"]["options"]["extra_body"]
    assert json.loads(recorded) == {
        "auth": "[hidden]",
        "password": "[hidden]",
        "note": ["[hidden]"] * 2,
        "effort": "low",
    }
    with pytest.raises(ModelError, match="Give the value"):
        connected(server, extra_body=recorded)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        *(({name: 1}, f"cannot set `{name}`") for name in ("temperature", "top_k", "top_logprobs", "logit_bias")),
        *(({name: 1}, f"cannot set `{name}`") for name in ("model", "max_tokens", "seed", "truncate_prompt_tokens")),
        *((text, "takes a JSON object") for text in ("{secret: 1}", '["secret"]', '{"secret": NaN}')),
    ],
)
def test_extra_fields_that_cannot_be_used_are_refused_before_anything_is_sent(serve, fields, message):
    server = serve(chat=chat())
    with pytest.raises(ModelError, match=message) as stop:
        find_model("openai:model", None, Options(base_url=server.url, extra_body=fields))
    assert "secret" not in str(stop.value) and not server.requests
