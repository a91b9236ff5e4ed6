"""Do two runs really differ? A paired test of each task's headline, corrected for the number of tasks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from rejoinder.tasks import (
    Statistic,
    Task,
    TaskError,
    check_counts_overall,
    needs_of,
    overall_terms,
    why_not_applicable,
)

from ..pages import printable
from ..runs.description import caution_lines
from ..runs.files import Run
from ..runs.result import ResultError
from .overall import spread_of_sum
from .paired import ALPHA, FEWEST_CLUSTERS, Jackknife, Tested, difference, holm, jackknife

Verdict = Literal["A higher", "B higher", "only before correction", "no difference found", "not tested"]


@dataclass(frozen=True)
class TaskDifference:
    a: float | None
    b: float | None
    difference: float | None
    """A minus B."""
    ci: tuple[float, float] | None
    """95%, for this task alone: it goes with `p`, not with `p_holm`."""
    p: float | None
    p_holm: float | None
    verdict: Verdict
    clusters: int


@dataclass(frozen=True)
class Comparison:
    a: Run
    b: Run
    tasks: dict[str, TaskDifference]
    overall: dict[str, TaskDifference]
    compared: dict[str, Task]
    skipped: dict[str, str]
    """The tasks that could not be paired, each with the reason."""

    @property
    def notes(self) -> list[str]:
        a, b = self.a.result, self.b.result
        notes = []
        if any(row.verdict == "only before correction" for row in self.tasks.values()):
            tests = sum(row.p is not None for row in self.tasks.values())
            notes.append(
                f"Only before correction: the interval excludes zero, but among {tests} tests that could be luck."
            )
        for name, row in self.tasks.items():
            if row.p is None:
                notes.append(f"{name} is not tested: {_why_not_tested(row)}.")
            starts = {a.tasks[name].start_token, b.tasks[name].start_token}
            if "" in starts and starts - {"", None}:
                notes.append(f"{name}: one model's texts had a start token and the other's had none.")
        for side, run in (("A", self.a), ("B", self.b)):
            lines = caution_lines(
                {name: run.description.cautions_on(run.figures(task)) for name, task in self.compared.items()}
            )
            lines += [f"{caution.text}." for caution in run.description.cautions]
            notes += [f"{side}: {line}" for line in lines]
        if not all(task.spec.ranked for task in self.compared.values()):
            notes.append("For a control, chance is unbiased and higher is not better.")
        if a.model.kind != b.model.kind:
            notes.append(f"A is {a.model.kind} and B is {b.model.kind}, so the way of scoring differs too.")
        return notes

    def as_dict(self) -> dict[str, Any]:
        sides = {
            side: {"model": run.result.model.id, "kind": run.result.model.kind, "folder": str(run.folder)}
            for side, run in (("a", self.a), ("b", self.b))
        }
        tasks = {
            name: {"metric": task.headline, "control": not task.spec.ranked, **asdict(self.tasks[name])}
            for name, task in self.compared.items()
        }
        overall = {name: asdict(row) for name, row in self.overall.items()}
        return {
            **sides,
            "alpha": ALPHA,
            "tasks": tasks,
            "overall": overall,
            "skipped": self.skipped,
            "notes": self.notes,
        }


def compare(a: Run, b: Run) -> Comparison:
    """Today's headlines are computed from the runs' scores."""
    pairs = {}
    compared = {}
    skipped = {}
    for name in {**a.result.tasks, **b.result.tasks}:
        try:
            task = _common_task(name, a, b)
        except (ResultError, TaskError) as error:
            skipped[name] = str(error)
            continue
        first, second = (task.headline_for(run.result.model.abilities).statistic(run.records(task)) for run in (a, b))
        if first.clusters != second.clusters:
            skipped[name] = "The runs were tested on different items. Run both with this version of Rejoinder."
            continue
        pairs[name] = first, second
        compared[name] = task
    if not pairs:
        reasons = "".join(f"\n  {printable(f'{name}: {reason}')}" for name, reason in skipped.items())
        raise ResultError(f"These runs have no task in common on the same items. Run both on the same tasks.{reasons}")
    overall = {
        name: overall_difference(*_overall_spreads(weights, compared, pairs))
        for name, weights in {**b.overall_weights, **a.overall_weights}.items()
        if weights and all(task in compared and _counts_overall(compared[task]) for task in weights)
    }
    return Comparison(a, b, compare_statistics(pairs), overall, compared, skipped)


def compare_statistics(pairs: Mapping[str, tuple[Statistic, Statistic]]) -> dict[str, TaskDifference]:
    return task_differences({name: (jackknife(a), jackknife(b)) for name, (a, b) in pairs.items()})


def task_differences(pairs: Mapping[str, tuple[Jackknife, Jackknife]]) -> dict[str, TaskDifference]:
    """Test each pair, as one family."""
    tests = {name: difference(a, b) for name, (a, b) in pairs.items()}
    family = {name: test.p for name, test in tests.items() if test.p is not None}
    corrected = dict(zip(family, holm(list(family.values())), strict=True))
    return {name: _row(a, b, tests[name], corrected.get(name)) for name, (a, b) in pairs.items()}


def overall_difference(a: Jackknife, b: Jackknife) -> TaskDifference:
    """An overall score is tested by itself."""
    return _row(a, b, difference(a, b), None)


def _overall_spreads(
    weights: Mapping[str, float], tasks: Mapping[str, Task], pairs: Mapping[str, tuple[Statistic, Statistic]]
) -> Iterator[Jackknife]:
    """A's, and then B's."""
    specs = {name: tasks[name].spec for name in weights}
    for side in (0, 1):
        terms = overall_terms(weights, specs, {name: pairs[name][side] for name in weights})
        yield spread_of_sum(terms, {name: jackknife(term.statistic) for name, term in terms.items()})


def _counts_overall(task: Task) -> bool:
    """Its headline may have changed since the run."""
    try:
        check_counts_overall(task.spec)
    except TaskError:
        return False
    return True


def _row(a: Jackknife, b: Jackknife, test: Tested, p_holm: float | None) -> TaskDifference:
    verdict: Verdict
    if test.p is None or test.value is None:
        verdict = "not tested"
    elif (test.p if p_holm is None else p_holm) < ALPHA:
        verdict = "A higher" if test.value > 0 else "B higher"
    else:
        verdict = "only before correction" if test.p < ALPHA else "no difference found"
    first, second = (value if math.isfinite(value) else None for value in (a.value, b.value))
    clusters = sum(map(len, a.samples))
    return TaskDifference(first, second, test.value, test.ci, test.p, p_holm, verdict, clusters)


def load_as_run(name: str, runs: Sequence[Run]) -> Task:
    """The runs share this task, so one that still finds its file serves for all."""
    try:
        return runs[0].task(name)
    except (ResultError, TaskError):
        if len(runs) == 1:
            raise
        return load_as_run(name, runs[1:])


def _common_task(name: str, a: Run, b: Run) -> Task:
    for side, result in (("A", a.result), ("B", b.result)):
        if name in result.not_applicable:
            raise ResultError(f"Not applicable to {side}: {result.not_applicable[name]}.")
        if name not in result.tasks:
            raise ResultError(f"{side} did not run it.")
    first, second = a.result.tasks[name], b.result.tasks[name]
    if first.scoring_hash != second.scoring_hash:
        raise ResultError("Its definition or data differs between the runs. Run both on the same version.")
    if len({a.headline_hash(name), b.headline_hash(name)} - {None}) > 1:
        raise ResultError("The runs' task files differ in the headline, the ratings or the clusters. Make them agree.")
    if first.items != second.items:
        raise ResultError(f"A has {first.items} items and B has {second.items}. Run both with the same --limit.")
    task = load_as_run(name, [a, b])
    if a.sampled_keys(name) and b.sampled_keys(name) and a.sampled_keys(name) != b.sampled_keys(name):
        raise ResultError("The runs have different samples, since the sheet was sorted between them. Run one again.")
    for side, run in (("A", a), ("B", b)):
        reason = why_not_applicable(needs_of(task.spec), run.result.model.abilities)
        if reason:
            raise ResultError(f"Not applicable to {side}: {reason}.")
        if run.figures(task).is_mostly_outside:
            raise ResultError(f"Over half of {side}'s answer went to no option.")
    return task


def _why_not_tested(row: TaskDifference) -> str:
    undefined = [side for side, value in (("A", row.a), ("B", row.b)) if value is None]
    if undefined:
        return f"its headline is undefined for {' and '.join(undefined)}"
    if row.clusters < FEWEST_CLUSTERS:
        return f"a test needs {FEWEST_CLUSTERS} clusters, and it has {row.clusters}"
    return "its headline is undefined once one of the clusters is left out"
