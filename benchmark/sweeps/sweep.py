"""Many models in one go: finished ones are skipped, and one failure does not stop the rest."""

import gc
import hashlib
import re
import secrets
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rejoinder.leaderboard import Result, read_run
from rejoinder.model_adapters import ModelError, Options, Signature, local_path

from ..engine.cached_model import CachedModel
from ..engine.progress import say
from ..engine.selection import Selection
from ..errors import explain
from ..evaluation import UnsavedRun, run
from ..finished import finished_in, run_key, scoring_setup
from ..flaws import warn_of_flaws

_STEP = re.compile(r"(?<![a-zA-Z])(?:checkpoint|step)[-_]?(\d+)([kKM]?)(?![a-zA-Z\d.])[^/\\@]*[/\\]?$")
_MULTIPLES = {"": 1, "k": 1000, "K": 1000, "M": 1_000_000}


@dataclass(frozen=True)
class Sweep:
    selection: Selection
    options: Options
    folder: Path
    cache: bool

    def cached_model(self, model: str) -> CachedModel:
        return CachedModel(model, None, self.options, cache=self.cache)

    def run_folder(self, cached: CachedModel) -> Path:
        """Named by what is scored, so that a run with corrected metrics goes where the first one is."""
        tasks = [(task.name, task.scoring_hash) for task in self.selection.tasks]
        question = repr((scoring_setup(cached), tasks, self.selection.limit))
        if cached.cannot_be_known_again:
            question += secrets.token_hex()  # The earlier run may be another model's, and must stay.
        name = re.sub(r"[^\w.-]+", "-", Path(cached.checkpoint.id).name).strip(".-")[:80] or "model"
        return self.folder / f"{name}-{hashlib.sha256(question.encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class SweptModel:
    """A model's place in a sweep. It has a result, or the reason why it has none."""

    model: str
    folder: Path | None = None
    result: Result | None = None
    error: str | None = None

    @property
    def step(self) -> int | None:
        """The training step, if the checkpoint's or the revision's name gives it."""
        found = _STEP.search(self.model)
        return int(found[1]) * _MULTIPLES[found[2]] if found else None

    @property
    def series(self) -> str:
        return _STEP.sub("", self.model).rstrip("-_/\\@") or "."


Pending = Iterator[tuple[str, CachedModel]]
Runner = Callable[[Sweep, Pending], Iterator[tuple[str, UnsavedRun | Exception]]]


def expand(models: Sequence[str], revisions: Sequence[str] = ()) -> list[str]:
    """A Trainer's output folder stands for its checkpoints, and a Hub id for each of `revisions`."""
    expanded = []
    for model in models:
        folder = local_path(model)
        if revisions and (folder.is_dir() or "@" in model or ":" in model):
            raise ModelError(f"--revisions goes with plain Hub ids, which '{model}' is not.")
        checkpoints = [SweptModel(str(path)) for path in folder.glob("checkpoint-[0-9]*") if path.is_dir()]
        in_order = [point.model for point in sorted(checkpoints, key=lambda point: point.step or 0)]
        expanded += in_order or [f"{model}@{revision}" for revision in revisions] or [model]
    return list(dict.fromkeys(expanded))


def serially(sweep: Sweep, pending: Pending) -> Iterator[tuple[str, UnsavedRun | Exception]]:
    for model, cached in pending:
        say(f"Evaluating {model}.")
        try:
            outcome: UnsavedRun | Exception = run(cached, sweep.selection, progress=True)
        except Exception as error:  # Whatever is wrong with this model, the next may be fine.
            outcome = ModelError(explain(error))
        cached.unload()
        gc.collect()
        if "torch" in sys.modules:
            sys.modules["torch"].cuda.empty_cache()
        yield model, outcome


def run_sweep(sweep: Sweep, models: Sequence[str], runner: Runner = serially) -> list[SweptModel]:
    points: dict[str, SweptModel] = {}
    signatures: dict[str, Signature] = {}

    def fail(model: str, error: Exception) -> None:
        points[model] = SweptModel(model, error=explain(error))
        say(f"Error: {model}: {points[model].error}")

    def pending() -> Pending:
        for model in models:
            try:
                cached = sweep.cached_model(model)
                if cached.signature and not cached.cannot_be_known_again:
                    _require_another_model(cached.signature, signatures)
                    signatures[model] = cached.signature
            except (ModelError, OSError) as error:
                fail(model, error)
                continue
            folder = sweep.run_folder(cached)
            finished = finished_in(folder, run_key(sweep.selection, cached)) if cached.uses_cache else None
            points[model] = SweptModel(model, folder, finished)
            if finished:
                say(f"{model} is done already.")
                for warning in finished.model.warnings:
                    warnings.warn(warning, stacklevel=2)
                warn_of_flaws(finished, read_run(folder).items)
            else:
                yield model, cached

    for model, outcome in runner(sweep, pending()):
        folder = points[model].folder
        if isinstance(outcome, Exception):
            fail(model, outcome)
        elif folder:
            points[model] = SweptModel(model, folder, outcome.save(folder))
    _warn_of_unequal_starts([point.result for point in points.values() if point.result])
    return [points[model] for model in models]


def _require_another_model(signature: Signature, earlier: Mapping[str, Signature]) -> None:
    """A server with one model may answer to any name."""
    for name, other in earlier.items():
        if signature.fits(other.readings):
            raise ModelError(f"It answers just as {name} does, so the server seems to have one model for both names.")


def _warn_of_unequal_starts(results: Sequence[Result]) -> None:
    """Whether a model needs a start token is measured, so it can change in the course of training."""
    names = dict.fromkeys(name for result in results for name in result.tasks)
    for name in names:
        starts = {result.tasks[name].start_token for result in results if name in result.tasks} - {None}
        if "" in starts and len(starts) > 1:
            warnings.warn(
                f"{name}: some models' texts had a start token and others' had none, which moves the scores too. "
                "To treat them alike, give --start-token auto.",
                stacklevel=3,
            )
