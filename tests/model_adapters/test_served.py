"""Served models, against a server of our own that speaks each dialect and fails in each way."""

import itertools
import json
import threading
import time

import pytest
from fake_server import FakeServer, Reply, chat, completions, refusal
from homemade import END, byte_tokenizer, load, save
from hypothesis import given
from hypothesis import strategies as st
from questions import right_label, write_quiz
from studies import write_study
from tiny_models import scores

import rejoinder
from rejoinder.model_adapters import ModelError, Options, Request, find_model
from rejoinder.model_adapters.served.alignment import offsets_in
from rejoinder.model_adapters.served.chat import label_in

KEY = "sk-test-not-a-real-key"
REQUESTS = [
    Request("The dog said “no” at night."),
    Request("The dog said no, Zoë said 学校.", (13, 15)),
    Request("The dog barked.", (4, 6)),
    Request("he said nö", context=("Did the dog call?", "Yes…")),
    Request("he said no", context=()),
]

pytestmark = pytest.mark.usefixtures("fresh_cache")


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    return folder, save(folder)


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    servers = []

    def started(**routes):
        servers.append(FakeServer(**routes))
        return servers[-1]

    yield started
    for server in servers:
        server.close()


@pytest.fixture
def vllm(serve, local):
    return serve(completions=completions(local[1], byte_tokenizer()))


def connected(server, **options):
    return find_model("openai:model", None, Options(base_url=server.url, **options)).load()


def evaluated(server, task, **options):
    return rejoinder.evaluate("openai:model", base_url=server.url, tasks=[task], progress=False, **options)


def assert_same(served, own):
    for found, expected in zip(served, own, strict=True):
        assert found.logprobs == pytest.approx(expected.logprobs, abs=1e-4)
        assert found.straddling_tokens == expected.straddling_tokens


@pytest.mark.parametrize(
    ("dialect", "adds_bos", "start"),
    [("vllm", False, None), ("raw", False, None), ("vllm", True, END), ("llama-cpp-python", False, END)],
)
def test_echoed_scores_are_the_local_ones(serve, local, dialect, adds_bos, start):
    served = connected(serve(completions=completions(local[1], byte_tokenizer(), dialect, adds_bos)))
    own = load(local[0], start_token=start)
    assert served.description.start_tokens == {"auto": END, "sentence": start or ""}
    assert_same(scores(served, REQUESTS), scores(own, REQUESTS))
    answers = [Request(label, context=("1) yes\n2) no\nAnswer:",)) for label in ("1", "2", "he said no")]
    answers = [answer._replace(is_answer=True) for answer in answers]
    assert_same(scores(served, answers), scores(own, answers))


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


def is_scoring(body):
    return "cat" in body.get("prompt", "")


def damaged(reply, value):
    reply["choices"][0]["logprobs"]["token_logprobs"][2] = value
    return reply


def throw(error):
    raise error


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
    vllm.meddle = lambda body, reply: (all_four.wait(), reply)[1]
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


def test_a_fault_that_may_have_changed_the_route_is_recorded(serve):
    server = serve(chat=chat(knowing))
    server.meddle = lambda body, reply: throw(refusal(500, "Oops")) if body.get("logprobs") else reply
    (warning,) = connected(server, retries=0).description.warnings
    assert "answered 500 (Oops)" in warning and "by 10 samples" in warning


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
    assert (4096 in server.requests[-1].values()) == bool(thinking)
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
    assert label_in(reply, ["1", "2", "-1", "A", "I", "Yes", "No"]) == label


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
