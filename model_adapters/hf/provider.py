"""Hugging Face models, stored or in memory. torch is imported only once a model is needed."""

from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

from ..checkpoint import Checkpoint, find_checkpoint, find_tokenizer
from ..custom import CustomAdapter
from ..interface import Adapter
from ..options import Options
from ..provider import FoundModel

_LIBRARIES = ("torch", "transformers", "tokenizers")


def find_stored_model(model: Any, tokenizer: Any, options: Options) -> FoundModel | None:
    """A Hub id, `id@revision` or a folder."""
    if tokenizer is not None or not isinstance(model, str | PathLike):
        return None
    checkpoint = find_checkpoint(str(model))
    if options.tokenizer is not None:
        checkpoint = replace(checkpoint, tokenizer=find_tokenizer(options.tokenizer))
    load = partial(load_adapter, checkpoint, options)
    return FoundModel(checkpoint, load, _LIBRARIES, is_cacheable=True, is_slow_to_load=True)


def find_loaded_model(model: Any, tokenizer: Any, options: Options) -> FoundModel | None:
    """A model in memory. Its scores are never cached: hooks and patched methods change them, and no hash shows that."""
    if tokenizer is None or isinstance(model, str | PathLike | CustomAdapter):
        return None
    from .loading.adapters import identify

    load = partial(adopt_model, model, tokenizer, options)
    return FoundModel(identify(model, tokenizer), load, _LIBRARIES, is_cacheable=False, is_slow_to_load=False)


def load_adapter(checkpoint: Checkpoint, options: Options) -> Adapter:
    from .loading.adapters import load

    return load(checkpoint, options)


def adopt_model(model: Any, tokenizer: Any, options: Options) -> Adapter:
    from .loading.adapters import adopt

    return adopt(model, tokenizer, options)
