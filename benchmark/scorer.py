"""A model behind the score cache. It is loaded only when something is missing from the cache."""

import os
import platform
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cached_property, partial
from hashlib import sha256
from importlib.metadata import version
from typing import Any

from rejoinder.model_adapters import (
    Adapter,
    Checkpoint,
    CustomAdapter,
    Description,
    ModelError,
    Options,
    Plan,
    Request,
    Score,
    Step,
    Wrapped,
    adopt_model,
    find_checkpoint,
    identify_model,
    load_adapter,
    registered_adapter,
)

from .cache import Cache

# Raise this with any change that alters a score, so that cached scores from before it are not used.
SCORING_REVISION = 1
SCORING_LIBRARIES = ("torch", "transformers", "tokenizers")

Watcher = Callable[[Plan], Iterable[Step]]


class Scorer:
    def __init__(self, model: Any, tokenizer: Any, options: Options, *, cache: bool) -> None:
        name = model if isinstance(model, str) else None
        model = (name and registered_adapter(name)) or model
        on_disk = isinstance(model, str | os.PathLike)
        if (tokenizer is None) != (on_disk or isinstance(model, CustomAdapter)):
            raise ModelError("Pass a Hub id, a folder or an adapter by itself, or a loaded model with its tokenizer.")
        self._load: Callable[[], Adapter]
        if on_disk:
            self.checkpoint = find_checkpoint(str(model))
            self._load = partial(load_adapter, self.checkpoint, options)
        elif isinstance(model, CustomAdapter):
            own = getattr(model, "fingerprint", None)
            self.checkpoint = Checkpoint(
                name or model.name, weights_hash=own and sha256(f"{model.name} {own}".encode()).hexdigest()
            )
            self._load = partial(Wrapped, model)
            cache = cache and bool(own)
        else:
            self.checkpoint = identify_model(model, tokenizer)
            self._load = partial(adopt_model, model, tokenizer, options)
            # Hooks and patched methods change a model's scores, and no hash shows them.
            cache = False
        self.versions = {library: version(library) for library in SCORING_LIBRARIES}
        self.identity = (SCORING_REVISION, self.checkpoint.fingerprint, self.versions)
        self.uses_cache = cache
        self._accepted: dict[Request, Score] = {}
        self._descriptions = Cache(self.identity, enabled=cache and on_disk)
        # What `--device auto` comes to depends on where it is asked.
        self._setting = repr((options, platform.node(), os.environ.get("CUDA_VISIBLE_DEVICES")))

    @cached_property
    def adapter(self) -> Adapter:
        adapter = self._load()
        self.description = adapter.description
        self._descriptions.write({self._setting: asdict(adapter.description)})
        return adapter

    @cached_property
    def description(self) -> Description:
        if known := self._descriptions.read([self._setting]):
            return Description(**known[self._setting])
        return self.adapter.description

    def unload(self) -> None:
        vars(self).pop("adapter", None)

    def accept(self, description: Description, scores: dict[Request, Score]) -> None:
        """Take over the scores that another process computed with the same checkpoint."""
        if self._accepted and description != self.description:
            raise ModelError("The workers scored this model in different ways. Give them all the same kind of device.")
        self.description = description
        self._accepted |= scores

    def cache(self, *scope: object) -> Cache:
        how = self.description
        return Cache((self.identity, how.kind, how.dtype, how.device, how.options, *scope), enabled=self.uses_cache)

    def score(self, requests: Iterable[Request], watch: Watcher | None = None) -> dict[Request, Score]:
        """`watch` sees the plan for what is not cached, and passes its steps on."""
        wanted = list(dict.fromkeys(requests))
        described = self.description
        cache = self.cache()
        scores = {request: Score(*answer) for request, answer in cache.read(wanted).items()} | self._accepted
        if missing := [request for request in wanted if request not in scores]:
            if self.adapter.description != described:
                return self.score(wanted, watch)
            plan = self.adapter.plan(missing)
            for step in watch(plan) if watch else plan.steps:
                cache.write(step.scores)
                scores.update(step.scores)
        return scores
