"""Find the provider of whatever the user gave as a model."""

from typing import Any

from .custom import find_custom_model
from .hf.provider import find_loaded_model, find_stored_model
from .interface import ModelError
from .options import Options
from .provider import FoundModel, Provider
from .served.provider import PREFIX, find_served_model

# The first to recognise a model gets it. Any name could be a Hub id, so a provider with a prefix goes before that.
PROVIDERS: list[Provider] = [find_custom_model, find_served_model, find_stored_model, find_loaded_model]


def find_model(model: Any, tokenizer: Any, options: Options) -> FoundModel:
    """`model` is a name, a folder, an adapter or a loaded model. Only the last has a `tokenizer`."""
    if options.base_url is not None and not (isinstance(model, str) and model.startswith(PREFIX)):
        raise ModelError(f"With --base-url, name the model {PREFIX}NAME, where NAME is what the server calls it.")
    for provider in PROVIDERS:
        found = provider(model, tokenizer, options)
        if found is not None:
            return found
    raise ModelError("Pass a Hub id, a folder or an adapter by itself, or a loaded model with its tokenizer.")
