"""A model behind the score cache. It is loaded only when something is missing from the cache."""

import copy
import json
import os
import platform
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from typing import Any

from rejoinder.model_adapters import Adapter, Description, ModelError, Options, Plan, Request, Score, Step, find_model
from rejoinder.tasks import MODEL_KINDS, ModelKind

from .cache import Cache
from .signatures import known_as

# Raise this with any change that alters a score, so that cached scores from before it are not used.
SCORING_REVISION = 3

_NOT_OF_SCORES = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ImportWarning, ResourceWarning)

Watcher = Callable[[Plan], Iterable[Step]]


def abilities_of(description: Description) -> ModelKind:
    return MODEL_KINDS[description.kind].without(description.lacks, description.why_lacking)


class CachedModel:
    def __init__(self, model: Any, tokenizer: Any, options: Options, *, cache: bool) -> None:
        self._found = find_model(model, tokenizer, options)
        self.checkpoint = self._found.checkpoint
        self.options = options
        self.versions = {library: version(library) for library in self._found.libraries}
        self.identity: tuple[object, ...] = (SCORING_REVISION, self.checkpoint.fingerprint, self.versions)
        self._may_cache = cache
        self.signature = self._found.signature
        if self.signature:
            self.identity += (known_as(self.checkpoint.id, self.signature, cache=cache),)
        self._accepted: dict[Request, Score] = {}
        self._warned: set[str] = set()
        self._descriptions = Cache(self.identity, enabled=self.uses_cache and self._found.is_slow_to_load)
        # What `--device auto` comes to depends on where it is asked.
        self._setting = repr((options, platform.node(), os.environ.get("CUDA_VISIBLE_DEVICES")))

    def __repr__(self) -> str:
        return f"<Rejoinder model {self.checkpoint.id}>"

    def reused(self, *, cache: bool) -> "CachedModel":
        """A twin that shares the loaded adapter."""
        twin = copy.copy(self)
        twin._may_cache = cache
        return twin

    @property
    def uses_cache(self) -> bool:
        return self._may_cache and self._found.is_cacheable

    @property
    def cannot_be_known_again(self) -> bool:
        """True of a served model that other weights could pass for."""
        return self.signature is not None and not self._found.is_cacheable

    @property
    def signature_hash(self) -> str | None:
        """Equal in two runs that a server answered with the same model."""
        if self.signature is None or self.cannot_be_known_again:
            return None
        return sha256(json.dumps(self.identity[1:], sort_keys=True).encode()).hexdigest()

    @cached_property
    def adapter(self) -> Adapter:
        with warnings.catch_warnings(record=True, action="always") as caught:
            adapter = self._found.load()
        said = [str(warning.message) for warning in caught if not issubclass(warning.category, _NOT_OF_SCORES)]
        said += adapter.description.warnings
        options = dict(adapter.description.options)
        if self.checkpoint.tokenizer:
            options["tokenizer"] = self.checkpoint.tokenizer.fingerprint
        self.description = replace(adapter.description, options=options, warnings=list(dict.fromkeys(said)))
        self._descriptions.write({self._setting: asdict(self.description)})
        self._warn(self.description)
        return adapter

    @cached_property
    def description(self) -> Description:
        known = self._descriptions.read([self._setting])
        if not known:
            self.adapter  # noqa: B018 (loading sets the description)
            return self.description
        description = Description(**known[self._setting])
        self._warn(description)
        return description

    def _warn(self, description: Description) -> None:
        for message in description.warnings:
            if message not in self._warned:
                self._warned.add(message)
                warnings.warn(message, stacklevel=2)

    @property
    def abilities(self) -> ModelKind:
        return abilities_of(self.description)

    def unload(self) -> None:
        vars(self).pop("adapter", None)

    def accept(self, description: Description, scores: Mapping[Request, Score]) -> None:
        """Take over the scores that another process computed with the same checkpoint."""
        if self._accepted and description != self.description:
            raise ModelError("The workers scored this model in different ways. Give them all the same kind of device.")
        self.description = description
        self._warn(description)
        self._accepted |= scores

    def cache(self, *scope: object) -> Cache:
        how = self.description
        setting = (self.identity, how.kind, how.dtype, how.device, how.options, how.start_tokens, how.asks_as_chat)
        return Cache((*setting, *scope), enabled=self.uses_cache)

    def _scores_cache(self, requests: Sequence[Request]) -> Cache:
        """A model that cannot be known again has one for these very requests, until they are all answered."""
        if self.cannot_be_known_again:
            return Cache((self.identity, sorted(set(map(repr, requests)))), enabled=self._may_cache)
        return self.cache()

    def known(self, requests: Sequence[Request]) -> dict[Request, Score]:
        """The scores that need not be computed."""
        cached = self._scores_cache(requests).read(requests)
        return {request: Score(*answer) for request, answer in cached.items()} | self._accepted

    def score(self, requests: Iterable[Request], watch: Watcher | None = None) -> dict[Request, Score]:
        """`watch` sees the plan for what is not cached, and passes its steps on."""
        wanted = list(dict.fromkeys(requests))
        described = self.description
        scores = self.known(wanted) if wanted else {}
        missing = [request for request in wanted if request not in scores]
        if missing:
            adapter = self.adapter
            if self.description != described:
                # Loading has shown the model to be on another device, whose scores are cached apart.
                return self.score(wanted, watch)
            plan, cache = adapter.plan(missing), self._scores_cache(wanted)
            for step in watch(plan) if watch else plan.steps:
                # States are too large to keep.
                cache.write({request: score for request, score in step.scores.items() if not request.wants_states})
                scores.update(step.scores)
        if self.cannot_be_known_again:
            self._scores_cache(wanted).clear()
        return scores


def model_for(model: Any, tokenizer: Any, options: Mapping[str, Any], *, cache: bool) -> CachedModel:
    """From the arguments of a public function, where `model` may come from `load`."""
    if isinstance(tokenizer, str | os.PathLike):
        tokenizer, options = None, {**options, "tokenizer": str(tokenizer)}
    if not isinstance(model, CachedModel):
        return CachedModel(model, tokenizer, Options(**options), cache=cache)
    if tokenizer is not None or replace(model.options, **options) != model.options:
        raise ModelError("This model is loaded already. Give its tokenizer and options to `rejoinder.load` instead.")
    return model.reused(cache=cache)
