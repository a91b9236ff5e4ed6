"""Served models, against a server of our own that speaks each dialect and fails in each way."""

import csv
import itertools
import json
import re
import threading
import time
import warnings

import pytest
from fake_server import Reply, chat, completions, refusal
from homemade import END, byte_tokenizer, load, save
from hypothesis import given
from hypothesis import strategies as st
from questions import write_quiz
from serving import KEY, connected, evaluated, throw
from studies import write_study
from tiny_models import scores

import rejoinder
from rejoinder.model_adapters import ModelError, Options, Request, find_model
from rejoinder.model_adapters.served.alignment import offsets_in

REQUESTS = [
    Request("The dog said “no” at night."),
    Request("The dog said no, Zoë said 学校.", (13, 15)),
    Request("The dog barked.", (4, 6)),
    Request("he said nö", context=("Did the dog call?", "Yes…")),
    Request("he said no", context=()),
    Request("он не звонил 学校 へ", context=("Да?",)),
]

pytestmark = pytest.mark.usefixtures("fresh_cache")


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    return folder, save(folder)


@pytest.fixture
def vllm(serve, local):
    return serve(completions=completions(local[1], byte_tokenizer()))


def assert_same(served, own):
    for found, expected in zip(served, own, strict=True):
        assert found.logprobs == pytest.approx(expected.logprobs, abs=1e-4)
        assert found.straddling_tokens == expected.straddling_tokens


@pytest.mark.parametrize(
    ("dialect", "adds_bos", "start"),
    [
        *((dialect, False, None) for dialect in ("vllm", "raw", "sentencepiece", "no usage")),
        *(("vllm", True, END), ("no usage", True, END), ("llama-cpp-python", False, END)),
    ],
)
def test_echoed_scores_are_the_local_ones(serve, local, dialect, adds_bos, start):
    served = connected(serve(completions=completions(local[1], byte_tokenizer(), dialect, adds_bos)))
    own = load(local[0], start_token=start)
    assert served.description.start_tokens == {"auto": END, "sentence": start or ""}
    found, expected = scores(served, REQUESTS), scores(own, REQUESTS)
    assert_same(found, expected)
    assert [list(score.offsets) for score in found] == [list(score.offsets) for score in expected]
    answers = [Request(label, context=("1) yes\n2) no\nAnswer:",)) for label in ("1", "2", "he said no")]
    answers = [answer._replace(is_answer=True, other_forms=("yes",)) for answer in answers]
    found, expected = scores(served, answers), scores(own, answers)
    assert_same(found, expected)
    assert [score.value for score in found] == pytest.approx([score.value for score in expected], rel=1e-3)


def test_a_server_with_an_echo_is_asked_in_its_chat_unless_told_not_to(serve, local):
    server = serve(completions=completions(local[1], byte_tokenizer()), chat=chat(lambda prompt: {"1": 0.3, "2": 0.6}))
    requests = [Request("2", context=("Which?",), is_answer=True, other_forms=()), REQUESTS[0]]
    own = scores(load(local[0]), requests)
    answer, text = scores(connected(server), requests)
    assert answer.value == pytest.approx(0.6) and text.logprobs == pytest.approx(own[1].logprobs, abs=1e-4)
    assert scores(connected(server, chat=False), requests)[0].value == pytest.approx(own[0].value, rel=1e-3)
    with pytest.raises(ModelError, match="Leave out --no-chat"):
        connected(serve(chat=chat()), chat=False)


@pytest.mark.parametrize(
    ("dialect", "adds_bos", "reason"),
    [
        ("ignores echo", False, "gives no log-probabilities for a prompt"),
        ("shifted", False, "are not those that it gives the same tokens in writing"),
        ("zeros", False, "the same few log-probabilities"),
        ("llama-cpp-python", True, "no log-probability for a text's first token"),
    ],
)
def test_a_server_that_cannot_be_trusted_is_refused_with_the_reason(serve, local, tmp_path, dialect, adds_bos, reason):
    server = serve(completions=completions(local[1], byte_tokenizer(), dialect, adds_bos), chat=chat())
    result = evaluated(server, write_study(tmp_path) / "agreement.yaml")
    assert not result["tasks"] and reason in result["not_applicable"]["agreement"]


@pytest.mark.parametrize(
    ("text", "message"), [(f"He said {END}.", "as a special token"), ("dog " * 200, "longer than the model's context")]
)
def test_a_text_that_the_server_would_read_otherwise_is_refused(vllm, text, message):
    with pytest.raises(ModelError, match=message):
        scores(connected(vllm), [Request(text)])


@given(
    st.text("ab ,\né学“😀", min_size=1).filter(lambda text: not text.startswith(" ")), st.sampled_from(["\ufffd", ""])
)
def test_every_split_character_is_covered_by_its_tokens(text, fragment):
    tokens = [token for c in text for token in ([c] if c.isascii() else [fragment] * len(c.encode()))]
    owners = [place for place, character in enumerate(text) for _ in character.encode()]
    offsets = offsets_in(text, [*tokens, fragment], generated=1)
    for owner, (start, end) in zip(owners, offsets, strict=True):
        assert start <= owner < end and (end - start == 1 or not any(map(str.isascii, text[start:end])))


@pytest.mark.parametrize(
    ("tokens", "offsets"),
    [
        ([" No", ",", "", "1", "é"], [(0, 2), (2, 3), (3, 4), (4, 5), (5, 6)]),
        (["No", ",", " 1", "", "é"], [(0, 2), (2, 3), (3, 5), (5, 6), (5, 6)]),
        (["No", ",", "1", "bytes:\\xc3", "bytes:\\xa9"], [(0, 2), (2, 3), (3, 5), (5, 6), (5, 6)]),
    ],
)
def test_spaces_and_bytes_as_servers_write_them(tokens, offsets):
    assert offsets_in("No, 1é", [*tokens, " next"], generated=1) == offsets


@pytest.mark.parametrize("errors", ["replace", "ignore"])
def test_words_of_split_characters_are_not_merged(errors):
    text, lengths = "学校 へ 行く", (2, 1, 2, 1, 3, 1, 2, 2, 2, 1)
    ends = list(itertools.accumulate(lengths))
    tokens = [text.encode()[begin:end].decode(errors=errors) for begin, end in itertools.pairwise([0, *ends])]
    words = [text[begin:end].strip() for begin, end in offsets_in(text, tokens, generated=0)]
    assert words[4:6] == ["へ", "へ"] and not any(" " in word for word in words)


def is_scoring(body):
    return "cat" in body.get("prompt", "")


def damaged(reply, value):
    reply["choices"][0]["logprobs"]["token_logprobs"][2] = value
    return reply


FAULTS = {
    "429": lambda reply: throw(refusal(429, "Slow down", Retry_After="0.01")),
    "500": lambda reply: throw(refusal(500, f"It broke on the key {KEY}")),
    "hung up": lambda reply: throw(ConnectionAbortedError()),
    "html": lambda reply: throw(Reply(200, b"<html>Welcome</html>", Content_Type="text/html")),
    "cut short": lambda reply: throw(Reply(200, json.dumps(reply).encode()[:-30])),
    "no choices": lambda reply: reply | {"choices": []},
    "null": lambda reply: damaged(reply, None),
    "nan": lambda reply: damaged(reply, float("nan")),
    "positive": lambda reply: damaged(reply, 0.5),
    "placeholder": lambda reply: damaged(reply, -9999.0),
    "another text": lambda reply: json.loads(
        json.dumps(reply).replace('"c"', '"b"').replace('" c"', '" b"').replace('" ca"', '" ba"')
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_never_becomes_a_score_and_nothing_is_lost(vllm, local, tmp_path, fault):
    task = write_study(tmp_path) / "agreement.yaml"
    answered, seen = set(), set()

    def failing_for_good(body, reply):
        if is_scoring(body) and len(answered) >= 20:
            return FAULTS[fault](reply)
        answered.update([body["prompt"]] if is_scoring(body) else [])
        return reply

    vllm.meddle = failing_for_good
    with pytest.raises(ModelError, match="the same command goes on") as stop:
        evaluated(vllm, task, retries=1)
    assert KEY not in str(stop.value)

    def failing_once(body, reply):
        if not is_scoring(body) or body["prompt"] in seen:
            return reply
        seen.add(body["prompt"])
        return FAULTS[fault](reply)

    vllm.meddle = failing_once
    evaluated(vllm, task, out=tmp_path / "served", retries=1)
    assert len(seen) == 48 - len(answered) and not seen & answered
    rejoinder.evaluate(str(local[0]), tasks=[task], out=tmp_path / "local", progress=False)
    found, expected = (
        [json.loads(line)["score"] for line in (tmp_path / run / "items.jsonl").open()] for run in ("served", "local")
    )
    assert found == pytest.approx(expected, abs=1e-3)


def test_retry_after_is_honoured(vllm, monkeypatch):
    adapter, waits, calls = connected(vllm), [], itertools.count()
    monkeypatch.setattr(time, "sleep", waits.append)
    vllm.meddle = lambda body, reply: reply if next(calls) else throw(refusal(429, "Wait", Retry_After="7"))
    scores(adapter, REQUESTS[:1])
    assert waits == [pytest.approx(7, abs=0.5)]


def test_requests_go_side_by_side_and_time_out(vllm):
    adapter, all_four = connected(vllm, concurrency=4, retries=0), threading.Barrier(4, timeout=20)
    vllm.meddle = lambda body, reply: (all_four.wait(), reply)[1] if re.search("dog|said", body["prompt"]) else reply
    assert len(scores(adapter, REQUESTS[:4])) == 4
    vllm.meddle = lambda body, reply: reply
    adapter, released = connected(vllm, timeout=1, retries=0), threading.Event()
    vllm.meddle = lambda body, reply: released.wait(20) and throw(ConnectionAbortedError())
    with pytest.raises(ModelError, match="Raise --timeout"):
        scores(adapter, REQUESTS[:1])
    released.set()


def test_other_weights_under_the_same_name_do_not_get_the_cached_scores(vllm, tmp_path):
    task = write_study(tmp_path) / "agreement.yaml"
    first = evaluated(vllm, task)
    vllm.requests.clear()
    assert evaluated(vllm, task)["items_sha256"] == first["items_sha256"] and not any(map(is_scoring, vllm.requests))
    vllm.routes["/v1/completions"] = completions(save(tmp_path / "other", seed=1), byte_tokenizer())
    with pytest.warns(UserWarning, match="answers otherwise than it did before"):
        assert evaluated(vllm, task)["items_sha256"] != first["items_sha256"]


def test_other_weights_midway_stop_the_run(vllm, tmp_path):
    adapter = connected(vllm)
    vllm.routes["/v1/completions"] = completions(save(tmp_path / "other", seed=1), byte_tokenizer())
    with pytest.raises(ModelError, match="weights or settings have changed"):
        scores(adapter, REQUESTS)


def test_an_echo_of_a_text_that_was_cut_is_refused(vllm):
    adapter, whole = connected(vllm), vllm.routes["/v1/completions"]
    vllm.routes["/v1/completions"] = lambda body: whole(body | {"prompt": body["prompt"][-100:]})
    with pytest.raises(ModelError, match="do not spell the text"):
        scores(adapter, [Request("The dog barked. " * 10)])


@pytest.mark.parametrize("start", ["auto", "none"])
def test_word_surprisal_is_the_local_plain_sum(vllm, local, start):
    text, served = "Zoë said “no” он не звонил.", {"base_url": vllm.url, "start_token": start}
    own = {"start_token": start, "word_boundary": False}
    rows = [{"word": word} for word in text.split()]
    for function, read, more in ((rejoinder.surprisal, text, {}), (rejoinder.table_surprisal, rows, {"word": "word"})):
        with warnings.catch_warnings(action="ignore"):
            found = function("openai:model", read, **served, **more)
            expected = function(str(local[0]), read, **own, **more)
        assert [(row["word"], row["surprisal_method"]) for row in found] == [(w, "token_sum") for w in text.split()]
        values = [row["surprisal"] for row in expected]
        assert [row["surprisal"] for row in found] == pytest.approx(values, abs=1e-3, nan_ok=True)


def test_score_and_tasks_check_take_a_served_model_or_say_why_not(serve, vllm, local, cli, tmp_path):
    served, task = ("openai:model", "--base-url", vllm.url), write_study(tmp_path) / "agreement.yaml"
    done = cli("score", *served, "he said no", "--per", "token", "--out", tmp_path / "rows.csv")
    (expected,) = scores(load(local[0]), [Request("he said no", context=())])
    found = [-float(row["surprisal"]) for row in csv.DictReader((tmp_path / "rows.csv").open(encoding="utf-8-sig"))]
    assert done.code == 0 and found == pytest.approx(expected.logprobs, abs=1e-3)
    assert "reads a text whole" in cli("score", *served, "he said no", "--entropy").err
    shown = cli("tasks", "check", task, "--model", local[0]).out.replace(str(local[0]), "openai:model")
    assert "|" in shown and cli("tasks", "check", task, "--model", *served).out == shown
    only_chat = ("openai:model", "--base-url", serve(chat=chat()).url)
    for done in (cli("score", *only_chat, "No."), cli("tasks", "check", task, "--model", *only_chat)):
        assert "gives no log-probabilities for a prompt" in done.out + done.err


def test_a_change_of_model_midway_stops_the_run(vllm):
    adapter = connected(vllm)
    vllm.name = "another"
    with pytest.raises(ModelError, match="changed its model"):
        scores(adapter, REQUESTS)


def test_the_key_goes_to_the_address_alone_and_into_no_file(serve, vllm, cli, tmp_path, monkeypatch, fresh_cache):
    elsewhere = serve()
    for variable in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(variable, elsewhere.url.removesuffix("/v1"))
    for variable in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "sk-admin-not-a-real-key")
    vllm.name = f"model of {KEY}"
    command = (
        "run",
        "openai:model",
        "--base-url",
        vllm.url,
        "--tasks",
        write_quiz(tmp_path),
        "--out",
        tmp_path / "run",
    )
    done = cli(*command)
    assert done.code == 0 and vllm.keys == {f"Bearer {KEY}"} and KEY not in done.out + done.err
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert any(fresh_cache.rglob("*.log"))
    for reply, message in (
        (Reply(307, {}, Location=f"{elsewhere.url}/completions"), "redirects"),
        (refusal(401, f"Bad key {KEY}"), "OPENAI_API_KEY"),
    ):
        vllm.meddle = lambda body, _, reply=reply: throw(reply)
        done = cli(*command)
        assert done.code == 1 and message in done.err and KEY not in done.err
    assert not elsewhere.keys


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("openai:m", {}, "--base-url URL"),
        ("openai:m", {"base_url": "http://me:secret@127.0.0.1/v1"}, "no user name"),
        ("openai:m", {"base_url": "http://127.0.0.1/v1?key=secret"}, "no user name"),
        ("openai:m", {"base_url": "127.0.0.1/v1"}, "http or https"),
        ("openai:m", {"base_url": "http://127.0.0.1/v1", "dtype": "float16"}, "Leave out --dtype"),
        ("gpt2", {"base_url": "http://127.0.0.1/v1"}, "name the model openai:NAME"),
        ("gpt2", {"samples": 3}, "is for a served model"),
    ],
)
def test_mistakes_are_refused_before_anything_is_sent(model, options, message):
    with pytest.raises(ModelError, match=message) as stop:
        find_model(model, None, Options(**options))
    assert "secret" not in str(stop.value)
