"""A server on the loopback address that imitates the dialects of the OpenAI-compatible protocol.

Each follows its server's source or documentation; docs/served.md lists what was read.
"""

import json
import math
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
from transformers.convert_slow_tokenizer import bytes_to_unicode


class Reply(Exception):
    def __init__(self, status, body, **headers):
        self.status, self.headers = status, headers
        self.body = body if isinstance(body, bytes) else json.dumps(body).encode()


def refusal(status, message, **headers):
    return Reply(status, {"error": {"message": message}}, **headers)


class FakeServer:
    """`completions` and `chat` make a reply's body from a request's. `meddle(body, reply)` may change or raise one."""

    def __init__(self, completions=None, chat=None):
        self.routes = {"/v1/completions": completions, "/v1/chat/completions": chat}
        self.requests, self.keys, self.name = [], set(), "model"
        self.meddle = lambda body, reply: reply
        self._lock = threading.Lock()
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send(Reply(200, {"data": []}))

            def do_POST(self):
                fake.keys.add(self.headers["Authorization"])
                try:
                    self.send(fake.answer(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
                except Reply as reply:
                    self.send(reply)
                except ConnectionAbortedError:
                    self.close_connection = True

            def send(self, reply):
                self.send_response(reply.status)
                for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                    self.send_header(name.replace("_", "-"), value)
                self.send_header("Content-Length", str(len(reply.body)))
                self.end_headers()
                self.wfile.write(reply.body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, path, body):
        if not self.routes.get(path):
            raise refusal(404, "Not found")
        with self._lock:
            self.requests.append(body)
            reply = self.routes[path](body) | {"model": self.name}
        return Reply(200, self.meddle(body, reply))

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def completions(model, tokenizer, dialect="vllm", adds_bos=False):
    """vLLM decodes each token alone. llama-cpp-python drops a leading BOS, and without one is off by a position."""
    bos = tokenizer.bos_token_id
    # Only words are written, as a real model would after these prompts.
    words = [index for token, index in tokenizer.get_vocab().items() if re.fullmatch("Ġ[a-z]+", token)]

    @torch.no_grad()
    def answer(body):
        ids = [bos] * adds_bos + tokenizer(body["prompt"]).input_ids
        if len(ids) >= model.config.max_position_embeddings:
            raise refusal(400, "The prompt is longer than the model's context.")
        rows = model(input_ids=torch.tensor([ids])).logits[0].log_softmax(-1)
        written = max(words, key=lambda i: rows[-1, i])
        if body.get("logit_bias") and dialect == "llama-cpp-python":
            written = tokenizer(next(iter(body["logit_bias"]))).input_ids[0]
        listed, values = [written], [rows[-1, written].item()]
        if body.get("echo") and dialect != "ignores echo":
            listed = [*ids, written]
            values = [None, *(row[token].item() for row, token in zip(rows, listed[1:], strict=True))]
            if dialect in ("llama-cpp-python", "shifted"):
                listed = listed[1:] if ids[0] == bos and dialect != "shifted" else listed[:-1]
                values = [None, *(row[token].item() for row, token in zip(rows[1:], listed[1:], strict=True))]
        tokens = [tokenizer.decode([token]) for token in listed]
        if dialect == "llama-cpp-python":
            tokens = [token.replace("\ufffd", "") for token in tokens]
        if dialect == "raw":
            tokens = tokenizer.convert_ids_to_tokens(listed)
        if dialect == "sentencepiece":
            tokens = [_as_sentencepiece(token) for token in tokenizer.convert_ids_to_tokens(listed)]
        if dialect == "no usage":
            values[0] = values[0] or 0
        if dialect == "zeros":
            values = [value and 0.0 for value in values]
        usage = None if dialect == "no usage" else {"prompt_tokens": len(ids), "completion_tokens": 1}
        return {"choices": [{"logprobs": {"tokens": tokens, "token_logprobs": values}}], "usage": usage}

    return answer


def _as_sentencepiece(label):
    data = bytes(map({character: byte for byte, character in bytes_to_unicode().items()}.get, label))
    return f"<0x{data[0]:02X}>" if data == b"\n" or not data.isascii() else data.decode().replace(" ", "\u2581")


def chat(first_tokens=None, reply=lambda prompt: "2", refused=(), most_listed=20):
    """`first_tokens(prompt)` gives probabilities by token. A request with one of the `refused` keys gets a 400."""

    def answer(body):
        for key in set(refused).intersection(body):
            raise refusal(400, f"Unsupported parameter: {key}")
        if body.get("top_logprobs", 0) > most_listed:
            raise refusal(400, "top_logprobs is too large")
        prompt = body["messages"][-1]["content"]
        choices = [{"message": {"content": reply(prompt)}, "finish_reason": "stop"} for _ in range(body.get("n", 1))]
        if body.get("logprobs") and first_tokens:
            listed = [{"token": t, "logprob": math.log(p) if p else -9999.0} for t, p in first_tokens(prompt).items()]
            choices[0]["logprobs"] = {"content": [{"token": listed[0]["token"], "top_logprobs": listed}]}
        return {"choices": choices}

    return answer


def writing(next_tokens, lists=True, defaults=None, context=None, keeps=1.0, withholds=None):
    """A chat that draws a token at a time from `next_tokens(prompt, tokens so far)`, until that gives nothing.

    A prompt has a token for each word, and one that is past the `context` is cut to the share of it that it `keeps`.
    A token of bytes is part of a character, whose position the server `withholds` as ollama or llama-server does.
    """
    unseeded = random.Random(0)

    def choice(prompt, settings, draws):
        tokens, positions = [], []
        limit = settings.get("max_tokens") or settings["max_completion_tokens"]
        while len(tokens) < limit and (offered := _reshaped(next_tokens(prompt, tuple(tokens)), settings)):
            tokens += draws.choices(list(offered), offered.values())
            listed = [{"token": _shown([token]), "logprob": math.log(p)} for token, p in offered.items()]
            positions.append({"token": _shown(tokens[-1:]), "top_logprobs": listed})
        text = _shown(tokens)
        if withholds == "ollama":
            text = text.rstrip("\ufffd")
            positions = positions if text else []
        if withholds == "llama-server" and isinstance(tokens[0], bytes):
            positions = [position | {"token": text[0]} for position in positions[1:2]]
        logprobs = {"content": positions} if lists and settings.get("logprobs") and positions else None
        finish = "length" if len(tokens) == limit else "stop"
        return {"message": {"content": text}, "logprobs": logprobs, "finish_reason": finish}, len(tokens)

    def answer(body):
        settings, prompt = (defaults or {}) | body, body["messages"][-1]["content"]
        counted = len(prompt.split())
        if context and counted > context:
            counted = int(context * keeps)
            prompt = " ".join(prompt.split()[-counted:])
        draws = random.Random(settings["seed"]) if "seed" in (defaults or {}) else unseeded
        choices, lengths = zip(*(choice(prompt, settings, draws) for _ in range(body.get("n", 1))), strict=True)
        return {"choices": choices, "usage": {"prompt_tokens": counted, "completion_tokens": sum(lengths)}}

    return answer


def _shown(tokens):
    return b"".join(token if isinstance(token, bytes) else token.encode() for token in tokens).decode(errors="replace")


def _reshaped(probabilities, settings):
    ranked = sorted((probabilities or {}).items(), key=lambda pair: -pair[1])
    most = 1 if settings["temperature"] == 0 else max(0, settings.get("top_k", 0)) or len(ranked)
    kept = {}
    for token, probability in ranked[:most]:
        if sum(kept.values()) < settings.get("top_p", 1) and probability >= settings.get("min_p", 0) * ranked[0][1]:
            kept[token] = probability
    return {token: probability / sum(kept.values()) for token, probability in kept.items()}
