"""Requests to one server through the official client, which retries them and honours `Retry-After`."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import openai
from pydantic import ValidationError

from ..interface import ModelError
from ..options import Options
from .replies import Chat, Completion, Reply

R = TypeVar("R", bound=Reply)
V = TypeVar("V")

KEY_VARIABLE = "OPENAI_API_KEY"
_TRIES_FOR_A_SOUND_REPLY = 3
_LONGEST_QUOTE = 300
_RESUME = "What was scored is in the cache, so the same command goes on from there."


class Unusable(ValueError):
    """A reply does not hold what was asked for. The message says how."""


class Declined(ModelError):
    """The server is there, and will not or cannot answer this request."""

    def __init__(self, cause: str, *, may_pass: bool) -> None:
        super().__init__(f"The server {cause}. {_RESUME}" if may_pass else f"The server {cause}.")
        self.cause = cause
        self.may_pass = may_pass
        """False if it found fault with the request itself."""


class Server:
    def __init__(self, name: str, address: str, options: Options) -> None:
        self.name, self.address = name, address
        self.reported_name: str | None = None
        """What its replies call the model."""
        self.failures: list[str] = []
        """Its own errors, where every retry met them too."""
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
        # A redirect would lead to another address, and a proxy could read a key that is sent over plain http.
        transport = openai.DefaultHttpxClient(follow_redirects=False, trust_env=address.lower().startswith("https:"))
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
        return self._ask(self._client.completions.with_raw_response.create, Completion, read, settings)

    def chat(self, read: Callable[[Chat], V], **settings: Any) -> V:
        return self._ask(self._client.chat.completions.with_raw_response.create, Chat, read, settings)

    def _ask(self, send: Callable[..., Any], shape: type[R], read: Callable[[R], V], settings: dict[str, Any]) -> V:
        fault = ""
        for _ in range(_TRIES_FOR_A_SOUND_REPLY):
            content = self._content(send, settings)
            try:
                reply = shape.model_validate_json(content)
                value = read(reply)
            except ValidationError as error:
                first = error.errors()[0]
                fault = " ".join([".".join(map(str, first["loc"])), first["msg"].lower()]).strip()
            except Unusable as error:
                fault = str(error)
            else:
                self._check_same_model(reply)
                return value
        raise Declined(f"sent a reply that cannot be used ({self._quoted(fault)})", may_pass=True)

    def _content(self, send: Callable[..., Any], settings: dict[str, Any]) -> bytes:
        # No error is chained, since the client's own hold the request with its key.
        try:
            return bytes(send(model=self.name, **settings).http_response.content)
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
        cause = f"answered {status} ({self._quoted(str(said))})" if said else f"answered {status}"
        if status in (401, 403):
            return ModelError(f"{self.address} {cause}. Put its key into the environment variable {KEY_VARIABLE}.")
        if status == 429:
            return ModelError(f"{self.address} {cause}, and waiting did not help. Lower --concurrency. {_RESUME}")
        if 300 <= status < 400:
            return ModelError(f"{self.address} redirects to another address. If you trust that, give it as --base-url.")
        if status in (408, 409, 502, 503, 504):
            return ModelError(f"{self.address} {cause}, again and again. {_RESUME}")
        if status >= 500:
            self.failures.append(cause)
        return Declined(cause, may_pass=status >= 500)

    def _check_same_model(self, reply: Reply) -> None:
        name = self._quoted(reply.model)
        if self.reported_name is None:
            self.reported_name = name
        if name != self.reported_name:
            raise ModelError(f"{self.address} has changed its model from {self.reported_name} to {name}. Run again.")

    def _cause(self, error: Exception) -> str:
        return self._quoted(str(error.__cause__ or error))

    def _quoted(self, text: str) -> str:
        """The server's own words, which may repeat the key."""
        if self._key:
            text = text.replace(self._key, "[key]")
        printable = "".join(character if character.isprintable() else " " for character in text)
        return " ".join(printable.split())[:_LONGEST_QUOTE].rstrip(".")
