"""Recognise `openai:NAME`. The client is imported only once a server is needed."""

from typing import Any
from urllib.parse import urlsplit

from ..checkpoint import Checkpoint
from ..interface import ModelError
from ..options import SERVER_OPTIONS, Options
from ..provider import FoundModel

PREFIX = "openai:"
_OPTIONS = (*SERVER_OPTIONS, "chat", "system", "start_token")


def find_served_model(model: Any, tokenizer: Any, options: Options) -> FoundModel | None:
    """A name does not say which weights are behind it today, so the server is checked at once."""
    if tokenizer is not None or not (isinstance(model, str) and model.startswith(PREFIX)):
        return None
    name = model.removeprefix(PREFIX)
    if not name or options.base_url is None:
        raise ModelError(f"A served model needs its address: `rejoinder run {PREFIX}NAME --base-url URL`.")
    _check_address(options.base_url)
    for option in options.changed():
        if option not in _OPTIONS:
            raise ModelError(f"The server decides how its model runs. Leave out --{option.replace('_', '-')}.")
    from .adapter import connect

    served = connect(name, options.base_url, options)
    return FoundModel(
        Checkpoint(model),
        lambda: served,
        libraries=(),
        is_cacheable=served.recognition.tells_models_apart,
        is_slow_to_load=False,
        signature=served.recognition.signature,
    )


def _check_address(address: str) -> None:
    """The address appears in messages, so it must hold no secret. A refused one is not repeated."""
    try:
        parts = urlsplit(address)
        is_plain = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_plain = False
    if not is_plain or not address.isprintable() or any(sign in address for sign in "@?# "):
        raise ModelError(
            "--base-url takes an http or https address with no user name, password or query, such as "
            "http://localhost:8000/v1. A key goes into the environment variable OPENAI_API_KEY."
        )
