"""Run a sweep's models, and parts of one model's items, as Ray tasks. Ray does the scheduling and the retries."""

import logging
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rejoinder.model_adapters import Checkpoint, Description, ModelError, Request, Score, first_line, local_path
from rejoinder.tasks import shuffled

from ..engine.cached_model import CachedModel
from ..engine.progress import say
from ..engine.score_table import Refusals, all_requests, naming_the_item
from ..errors import explain
from ..evaluation import UnsavedRun, run
from .sweep import Pending, Sweep

_RETRIES = 3


class _Part(NamedTuple):
    description: Description
    scores: dict[Request, Score]


@dataclass(frozen=True)
class OnRay:
    address: str = "local"
    cores: int | None = None
    gpus: int | None = None

    def __call__(self, sweep: Sweep, pending: Pending) -> Iterator[tuple[str, UnsavedRun | Exception]]:
        if sweep.options.base_url:
            raise ModelError("A served model's work is done by its server. Leave out --ray, and raise --concurrency.")
        models = list(pending)
        if not models:
            return
        if self.gpus == 0 and sweep.options.device == "auto" and not sweep.options.device_map:
            sweep = replace(sweep, options=replace(sweep.options, device="cpu"))  # A Mac's GPU cannot be hidden.
        tokenizer = models[0][1].checkpoint.tokenizer
        if tokenizer:
            sweep = replace(sweep, options=replace(sweep.options, tokenizer=_pinned(tokenizer.id, tokenizer)))
        ray = self._connect()
        try:
            resources, workers = self._resources(ray.cluster_resources(), sweep.options.device)
            # A worker ends after one call, which is what surely releases a model's memory.
            as_task = ray.remote(max_retries=_RETRIES, max_calls=1, **resources)
            score_part, evaluate = as_task(_score_part), as_task(_evaluate)
            parts = math.ceil(workers / len(models))
            split = f", each in {parts} parts" if parts > 1 else ""
            say(f"Workers: {workers}. Models: {len(models)}{split}.")
            shared, running = ray.put(sweep), {}
            for model, cached in models:
                job = _Job(
                    _pinned(model, cached.checkpoint), cached.identity, resources["num_cpus"], resources["num_gpus"]
                )
                scored = [score_part.remote(shared, job, part, parts) for part in range(parts)] if parts > 1 else []
                running[evaluate.remote(shared, job, *scored)] = model
            while running:
                (done,), _ = ray.wait(list(running))
                model = running.pop(done)
                try:
                    outcome = ray.get(done)
                except ray.exceptions.RayError as error:
                    outcome = ModelError(explain(getattr(error, "cause", error)))
                say(f"{model} has ended. {len(running)} to go.")
                yield model, outcome
        finally:
            ray.shutdown()

    def _connect(self) -> Any:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if self.address == "local":
            # Ray's switch for listening on loopback only: others on a shared machine could otherwise submit code.
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        try:
            import ray
        except ImportError:
            raise ModelError("--ray needs Ray. Run `pip install ray`.") from None
        local: dict[str, Any] = {"include_dashboard": False} if self.address == "local" else {}
        try:
            ray.init(self.address, logging_level=logging.ERROR, **local)
        except (ConnectionError, ValueError) as error:
            raise ModelError(f"Cannot reach Ray at '{self.address}': {first_line(error)}. Try --ray local.") from None
        return ray

    def _resources(self, cluster: dict[str, float], device: str) -> tuple[dict[str, int], int]:
        """What each worker takes, and how many fit."""
        cores, gpus = int(cluster.get("CPU", 0)), int(cluster.get("GPU", 0))
        own_gpus = int(gpus > 0 and device != "cpu") if self.gpus is None else self.gpus
        own_cores = self.cores or max(1, min(4, cores // max(2, gpus)))
        workers = min(cores // own_cores, gpus // own_gpus if own_gpus else cores)
        if not workers:
            raise ModelError(
                f"A worker needs {own_cores} cores and {own_gpus} GPUs, and the cluster has {cores} and {gpus}. "
                "Lower --worker-cores or --worker-gpus."
            )
        return {"num_cpus": own_cores, "num_gpus": own_gpus}, workers


class _Job(NamedTuple):
    model: str
    identity: object
    threads: int
    gpus: int

    def cached_model(self, sweep: Sweep) -> CachedModel:
        if not self.gpus:
            # Ray shows such a worker all of its machine's GPUs, which belong to other workers.
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        import torch

        torch.set_num_threads(self.threads)
        cached = sweep.cached_model(self.model)
        if cached.identity != self.identity:
            raise ModelError("A worker has other weights or library versions than the machine that began the sweep.")
        return cached


def _pinned(model: str, checkpoint: Checkpoint) -> str:
    """A name that means the same on every worker."""
    if checkpoint.commit:
        return f"{checkpoint.id}@{checkpoint.commit}"
    folder = local_path(model)
    return str(folder.resolve()) if folder.is_dir() else model


def _score_part(sweep: Sweep, job: _Job, part: int, parts: int) -> _Part:
    """Parts are whole items, so that texts with a shared prefix stay together, across tasks too."""
    cached = job.cached_model(sweep)
    tasks, _ = sweep.selection.applicable(cached.abilities)
    items = set(shuffled({stimulus.item for task in tasks for stimulus in task.stimuli}, "part")[part::parts])
    refusals = Refusals(cached, may_be_left_out=sweep.selection.is_everything)
    requests = all_requests(refusals.others_of([task.on_items(items) for task in tasks]), cached.abilities)
    with naming_the_item(tasks, cached):
        # States are too large to send back.
        scores = cached.score(request for request in requests if not request.wants_states)
    return _Part(cached.description, scores)


def _evaluate(sweep: Sweep, job: _Job, *parts: _Part) -> UnsavedRun:
    cached = job.cached_model(sweep)
    for part in parts:
        cached.accept(part.description, part.scores)
    return run(cached, sweep.selection, progress=False)
