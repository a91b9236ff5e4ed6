"""A model behind the score cache. It is loaded only when something is missing from the cache."""

import os
import platform
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cached_property
from importlib.metadata import version
from typing import Any

from rejoinder.model_adapters import (
    Adapter,
    Description,
    ModelError,
    Options,
    Plan,
    Request,
    Score,
    Step,
    adopt_model,
    find_checkpoint,
    identify_model,
    load_adapter,
)

from .cache import Cache

# Raise this with any change that alters a score, so that cached scores from before it are not used.
SCORING_REVISION = 1
SCORING_LIBRARIES = ("torch", "transformers", "tokenizers")

Watcher = Callable[[Plan], Iterable[Step]]


class Scorer:
    def __init__(self, model: Any, tokenizer: Any, options: Options, *, cache: bool) -> None:
        self._options, self._use_cache = options, cache
        self._in_memory = None if isinstance(model, str | os.PathLike) else (model, tokenizer)
        if (tokenizer is None) != (self._in_memory is None):
            raise ModelError("Pass a Hub id or a folder by itself, or a loaded model together with its tokenizer.")
        self.checkpoint = identify_model(model, tokenizer) if self._in_memory else find_checkpoint(str(model))
        self.versions = {library: version(library) for library in SCORING_LIBRARIES}
        self._identity = (SCORING_REVISION, self.checkpoint.fingerprint, self.versions)
        self._descriptions = Cache(self._identity, enabled=cache and not self._in_memory)
        # What `--device auto` comes to depends on where it is asked.
        self._setting = repr((options, platform.node(), os.environ.get("CUDA_VISIBLE_DEVICES")))

    @cached_property
    def adapter(self) -> Adapter:
        if self._in_memory:
            return adopt_model(*self._in_memory, self._options)
        adapter = load_adapter(self.checkpoint, self._options)
        self.description = adapter.description
        self._descriptions.write({self._setting: asdict(adapter.description)})
        return adapter

    @cached_property
    def description(self) -> Description:
        if known := self._descriptions.read([self._setting]):
            return Description(**known[self._setting])
        return self.adapter.description

    def cache(self) -> Cache:
        how = self.description
        return Cache((self._identity, how.kind, how.dtype, how.device, how.options), enabled=self._use_cache)

    def score(self, requests: Iterable[Request], watch: Watcher | None = None) -> dict[Request, Score]:
        """`watch` sees the plan for what is not cached, and passes its steps on."""
        wanted = list(dict.fromkeys(requests))
        described = self.description
        cache = self.cache()
        scores = {request: Score(*answer) for request, answer in cache.read(wanted).items()}
        if missing := [request for request in wanted if request not in scores]:
            if self.adapter.description != described:
                return self.score(wanted, watch)
            plan = self.adapter.plan(missing)
            for step in watch(plan) if watch else plan.steps:
                cache.write(step.scores)
                scores.update(step.scores)
        return scores
