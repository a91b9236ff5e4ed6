"""Requests to one server through the official client, which retries them and honours `Retry-After`."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import openai
from pydantic import ValidationError

from ..interface import ModelError, RequestError
from ..options import Options
from ..requests import Request
from .extra_fields import HIDDEN, ExtraFields
from .replies import Chat, Completion, Reply

R = TypeVar("R", bound=Reply)
V = TypeVar("V")

KEY_VARIABLE = "OPENAI_API_KEY"
_TRIES_FOR_A_SOUND_REPLY = 3
_LONGEST_QUOTE = 300
_RESUME = "What was scored up to the last check is in the cache, so the same command goes on from there."
_LIMIT_REACHED = re.compile(r"output limit was reached|max_tokens was reached")


class Unusable(ValueError):
    """A reply does not hold what was asked for. The message says how."""


class Declined(ModelError):
    """The server is there, and will not or cannot answer this request."""

    def __init__(self, cause: str, *, may_pass: bool) -> None:
        super().__init__(f"The server {cause}. {_RESUME}" if may_pass else f"The server {cause}.")
        self.cause = cause
        self.may_pass = may_pass
        """False if it found fault with the request itself."""

    def about(self, request: Request) -> RequestError:
        """The fault may lie with this very text, so it is named."""
        return RequestError(request, f"the{str(self).removeprefix('The').removesuffix('.')}")


class OutOfTokens(Declined):
    """The model reasoned until the reply's tokens were used up, which OpenAI reports as an error."""


class Server:
    def __init__(self, name: str, address: str, options: Options) -> None:
        self.name, self.address = name, address
        self.reported_name: str | None = None
        """What its replies call the model. It may be a private path."""
        self._declined: list[Callable[[int], object]] = []
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
        self.extra = ExtraFields(options.extra_body, self._key)
        # A redirect would lead to another address, and a proxy could read a key that is sent over plain http.
        transport = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=address.lower().startswith("https:"),
            event_hooks={"response": [_give_an_error_its_status]},
        )
        self._client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=address,
            timeout=options.timeout,
            max_retries=options.retries,
            http_client=transport,
        )

    def check_reachable(self) -> None:
        """A mistyped address should not have to wait for every retry. Any reply at all will do."""
        try:
            with suppress(openai.APIStatusError):
                self._client.with_options(max_retries=1).models.with_raw_response.list()
        except openai.APIConnectionError as error:
            raise ModelError(f"Nothing answers at {self.address} ({self._cause(error)}). Check --base-url.") from None

    def complete(self, read: Callable[[Completion], V], **settings: Any) -> V:
        """What `read` makes of the reply. It raises `Unusable` to have the request made again."""
        return self._ask(partial(self._sound_reply, "/completions", Completion, read, settings))

    def chat(self, read: Callable[[Chat], V], **settings: Any) -> V:
        return self._ask(partial(self._sound_reply, "/chat/completions", Chat, read, settings))

    def has_relented(self) -> bool:
        """Whether it now answers a request that it declined, which shows that the fault was a passing one."""
        declined, self._declined = self._declined, []
        for ask in declined:
            with suppress(Declined):
                ask(min(1, self._client.max_retries))
                return True
        return False

    def _ask(self, ask: Callable[[int], V]) -> V:
        try:
            return ask(self._client.max_retries)
        except Declined as error:
            if not isinstance(error, OutOfTokens):
                self._declined.append(ask)
            raise

    def _sound_reply(
        self, path: str, shape: type[R], read: Callable[[R], V], settings: dict[str, Any], retries: int
    ) -> V:
        fault = ""
        for _ in range(_TRIES_FOR_A_SOUND_REPLY):
            content = self._content(path, {**self.extra.sent, "model": self.name, **settings}, retries)
            try:
                reply = shape.model_validate_json(content)
                value = read(reply)
            except ValidationError as error:
                first = error.errors()[0]
                fault = " ".join([".".join(map(str, first["loc"])), first["msg"].lower()]).strip()
            except Unusable as error:
                fault = str(error)
            else:
                self._check_same_model(reply.model)
                return value
        raise Declined(f"sent a reply that cannot be used ({self.quoted(fault)})", may_pass=True)

    def _content(self, path: str, body: dict[str, Any], retries: int) -> bytes:
        # No error is chained, since the client's own hold the request with its key.
        try:
            options: openai.RequestOptions = {"max_retries": retries, "security": {"bearer_auth": True}}
            return self._client.post(path, cast_to=bytes, body=body, options=options)
        except openai.APITimeoutError:
            raise ModelError(
                f"{self.address} took too long. Raise --timeout, or lower --concurrency. {_RESUME}"
            ) from None
        except openai.APIConnectionError as error:
            raise ModelError(f"{self.address} stopped answering ({self._cause(error)}). {_RESUME}") from None
        except openai.APIStatusError as error:
            raise self._refusal(error) from None

    def _refusal(self, error: openai.APIStatusError) -> ModelError:
        status = error.status_code
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        cause = f"answered {status} ({self.quoted(str(said))})" if said else f"answered {status}"
        if status == 400 and _LIMIT_REACHED.search(str(said)):
            return OutOfTokens(cause, may_pass=False)
        if status == 401:
            return ModelError(f"{self.address} {cause}. Put its key into the environment variable {KEY_VARIABLE}.")
        if status == 403:
            # It may forbid no more than this setting or this path.
            return Declined(f"{cause}, for the key in {KEY_VARIABLE}", may_pass=False)
        if status == 429:
            return ModelError(f"{self.address} {cause}, and waiting did not help. Lower --concurrency. {_RESUME}")
        if 300 <= status < 400:
            return ModelError(f"{self.address} redirects to another address. If you trust that, give it as --base-url.")
        if status in (408, 409, 502, 503, 504):
            return ModelError(f"{self.address} {cause}, again and again. {_RESUME}")
        return Declined(cause, may_pass=status >= 500)

    def _check_same_model(self, name: str) -> None:
        if self.reported_name is None:
            self.reported_name = name
        if name != self.reported_name:
            before, now = self.quoted(self.reported_name), self.quoted(name)
            raise ModelError(f"{self.address} has changed its model from {before} to {now}. Run again.")

    def _cause(self, error: Exception) -> str:
        return self.quoted(str(error.__cause__ or error))

    def quoted(self, text: str) -> str:
        """The server's own words, which may repeat a secret that it was sent."""
        for secret in sorted(filter(None, [self._key, *self.extra.secrets]), key=len, reverse=True):
            for written in (secret, repr(secret)[1:-1], json.dumps(secret)[1:-1]):
                text = text.replace(written, HIDDEN)
        printable = "".join(character if character.isprintable() else " " for character in text)
        return " ".join(printable.split())[:_LONGEST_QUOTE].rstrip(".")


def _give_an_error_its_status(response: Any) -> None:
    """Gateways send errors with the status 200. With their true one, the client waits and tries again."""
    response.read()
    with suppress(ValueError, AttributeError):
        error = response.json().get("error")
        if error and response.status_code == 200:
            code = error.get("code") if isinstance(error, dict) else None
            response.status_code = code if code in range(400, 600) else 500
