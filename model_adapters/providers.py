"""Find the provider of whatever the user gave as a model."""

from typing import Any

from .custom import find_custom_model
from .hf.provider import find_loaded_model, find_stored_model
from .interface import ModelError, Options
from .provider import FoundModel, Provider

# The first to recognise a model gets it. Any name could be a Hub id, so a provider with a prefix goes before that.
PROVIDERS: list[Provider] = [find_custom_model, find_stored_model, find_loaded_model]


def find_model(model: Any, tokenizer: Any, options: Options) -> FoundModel:
    """`model` is a name, a folder, an adapter or a loaded model. Only the last has a `tokenizer`."""
    for provider in PROVIDERS:
        found = provider(model, tokenizer, options)
        if found is not None:
            return found
    raise ModelError("Pass a Hub id, a folder or an adapter by itself, or a loaded model with its tokenizer.")
