"""Compare a sample of the submitted scores with the model's own, which is the only way to catch invented ones."""

import math
import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from rejoinder.tasks import FLAWS, ItemMean, Record, Scale, ScoredTask, Stimulus, Task

from ..runs.result import ResultError
from .noise import noise_of
from .verification import Verified

T = TypeVar("T")
Rescore = Callable[[Task, Sequence[Stimulus]], Sequence[Record]]

_SHAKES = 12
_TOO_LUCKY = 0.002

# Any seed would tell a submitter which scores have to be real.
_RANDOM = secrets.SystemRandom()


class Rescored(NamedTuple):
    stimuli: int
    close_calls: int


def spot_check(entry: Verified, count: int, rescore: Rescore) -> Rescored:
    """Rescore `count` stimuli of each task, and as many of its close calls. A probe has no scores of single stimuli."""
    stimuli, gains = 0, []
    for task in entry.tasks.values():
        if isinstance(task.kind, ScoredTask):
            check = _TaskCheck(entry, task, task.kind, rescore)
            stimuli += len(check.rescored(_some(range(len(task.stimuli)), count)))
            gains += check.gains_on_close_calls(count)
    # Scores nudged within the tolerance pass one by one, but rounding decides close calls either way.
    won, lost = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    if sum(math.comb(won + lost, fewer) for fewer in range(lost + 1)) / 2 ** (won + lost) < _TOO_LUCKY:
        raise ResultError(
            f"The model decides {won + lost} close calls otherwise, and the submitted scores win {won} of those, which "
            "rounding would not do. Run it again with --no-cache, and submit that."
        )
    return Rescored(stimuli, len(gains))


def _some(members: Sequence[T], count: int) -> list[T]:
    return _RANDOM.sample(members, min(count, len(members)))


class _TaskCheck:
    def __init__(self, entry: Verified, task: Task, kind: ScoredTask, rescore: Rescore) -> None:
        model = entry.result.model
        self._task = task
        self._claimed = entry.records[task.name]
        self._rescore = rescore
        self._headline = task.headline_for(model.abilities)
        self._kind, self._model = kind, model.abilities
        self._noise = noise_of(model.dtype)

    def rescored(self, indices: Sequence[int]) -> dict[int, Record]:
        """The model's own records. It is an error if one is not within rounding of the submitted one."""
        records = dict(zip(indices, self._rescore(self._task, [self._task.stimuli[i] for i in indices]), strict=True))
        for index, found in records.items():
            claimed = self._claimed[index]
            for field in {**found, **claimed}:
                if field in self._kind.optional_fields and not (field in found and field in claimed):
                    continue
                if not abs(claimed.get(field, 0) - found.get(field, 0)) <= self._tolerance(found, field):
                    place = self._task.place(self._task.stimuli[index])
                    raise ResultError(
                        f"{place}: '{field}' is {claimed.get(field, 0):.7g}, but the model gives "
                        f"{found.get(field, 0):.7g}. Run it again with --no-cache, and submit that."
                    )
        return records

    def gains_on_close_calls(self, count: int) -> list[float]:
        """For some items whose credit the tolerance could change: the submitted credit, minus the model's."""
        metric = self._headline
        if not (self._task.spec.ranked and isinstance(metric, ItemMean) and metric.scale is Scale.SHARE):
            return []

        def credit(records: Sequence[Record]) -> dict[str, float]:
            return metric.item_values(records, metric.indices)[0]

        claimed, margins = credit(self._claimed), [self._tolerance(record, "score") for record in self._claimed]
        close = set()
        for _ in range(_SHAKES):
            shifts = (_RANDOM.choice((-margin, margin)) for margin in margins)
            shaken = credit(
                [{**row, "score": row["score"] + by} for row, by in zip(self._claimed, shifts, strict=True)]
            )
            close |= {item for item in claimed if shaken[item] != claimed[item]}
        items = _some(sorted(close), count)
        if not items:
            return []
        found = self.rescored([index for index in metric.indices if self._task.stimuli[index].item in items])
        own = credit([found.get(index, record) for index, record in enumerate(self._claimed)])
        return [claimed[item] - own[item] for item in items]

    def _tolerance(self, record: Record, field: str) -> float:
        if field in FLAWS or field in self._task.kind.counts:
            return 0
        return self._noise * self._kind.noise_scale(record, field, self._model)
