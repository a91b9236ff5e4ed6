"""Many models in one go: finished ones are skipped, and one failure does not stop the rest."""

import gc
import hashlib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rejoinder.leaderboard import Result, ResultError, read_run
from rejoinder.model_adapters import ModelError, Options, local_path

from .errors import explain
from .evaluation import Outcome, run
from .progress import say
from .scorer import Scorer
from .selection import Selection

_STEP = re.compile(r"(?<![a-zA-Z])(?:checkpoint|step)[-_]?(\d+)([kKM]?)(?![a-zA-Z\d.])[^/\\@]*[/\\]?$")
_MULTIPLES = {"": 1, "k": 1000, "K": 1000, "M": 1_000_000}


@dataclass(frozen=True)
class Sweep:
    selection: Selection
    options: Options
    folder: Path
    cache: bool

    def scorer(self, model: str) -> Scorer:
        return Scorer(model, None, self.options, cache=self.cache)

    def run_folder(self, scorer: Scorer) -> Path:
        """Named by all that decides the numbers, so that a result found there needs no second run."""
        tasks = [(task.name, task.hash, task.limit) for task in self.selection.tasks]
        question = repr(
            (scorer.checkpoint.id, scorer.identity, replace(self.options, device="auto", device_map=None), tasks)
        )
        name = re.sub(r"[^\w.-]+", "-", Path(scorer.checkpoint.id).name).strip(".-")[:80] or "model"
        return self.folder / f"{name}-{hashlib.sha256(question.encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class Point:
    """A model's place in a sweep. It has a result, or the reason why it has none."""

    model: str
    folder: Path | None = None
    result: Result | None = None
    error: str | None = None

    @property
    def step(self) -> int | None:
        """The training step, if the checkpoint's or the revision's name gives it."""
        return int(found[1]) * _MULTIPLES[found[2]] if (found := _STEP.search(self.model)) else None

    @property
    def series(self) -> str:
        return _STEP.sub("", self.model).rstrip("-_/\\@") or "."


Pending = Iterator[tuple[str, Scorer]]
Runner = Callable[[Sweep, Pending], Iterator[tuple[str, Outcome | Exception]]]


def expand(models: Sequence[str], revisions: Sequence[str] = ()) -> list[str]:
    """A Trainer's output folder stands for its checkpoints, and a Hub id for each of `revisions`."""
    expanded = []
    for model in models:
        folder = local_path(model)
        if revisions and (folder.is_dir() or "@" in model):
            raise ModelError(f"--revisions goes with plain Hub ids, which '{model}' is not.")
        checkpoints = [Point(str(path)) for path in folder.glob("checkpoint-[0-9]*") if path.is_dir()]
        in_order = [point.model for point in sorted(checkpoints, key=lambda point: point.step or 0)]
        expanded += in_order or [f"{model}@{revision}" for revision in revisions] or [model]
    return list(dict.fromkeys(expanded))


def serially(sweep: Sweep, pending: Pending) -> Iterator[tuple[str, Outcome | Exception]]:
    for model, scorer in pending:
        say(f"Evaluating {model}.")
        try:
            outcome: Outcome | Exception = run(scorer, sweep.selection, progress=True)
        except Exception as error:  # Whatever is wrong with this model, the next may be fine.
            outcome = ModelError(explain(error))
        scorer.unload()
        gc.collect()
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()
        yield model, outcome


def run_sweep(sweep: Sweep, models: Sequence[str], runner: Runner = serially) -> list[Point]:
    points: dict[str, Point] = {}

    def fail(model: str, error: Exception) -> None:
        points[model] = Point(model, error=explain(error))
        say(f"Error: {model}: {points[model].error}")

    def pending() -> Pending:
        for model in models:
            try:
                scorer = sweep.scorer(model)
            except (ModelError, OSError) as error:
                fail(model, error)
                continue
            folder = sweep.run_folder(scorer)
            points[model] = Point(model, folder, _finished(folder) if scorer.uses_cache else None)
            if points[model].result:
                say(f"{model} is done already.")
            else:
                yield model, scorer

    for model, outcome in runner(sweep, pending()):
        if isinstance(outcome, Exception):
            fail(model, outcome)
        elif folder := points[model].folder:
            outcome.save(folder)
            points[model] = Point(model, folder, outcome.result)
    return [points[model] for model in models]


def _finished(folder: Path) -> Result | None:
    try:
        return read_run(folder).result
    except ResultError:
        return None
