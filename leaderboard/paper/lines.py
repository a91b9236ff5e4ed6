"""The lines of a table of results: today's headline of each task, whole and broken down, and the overall scores."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean, stdev
from typing import Any, NamedTuple

from rejoinder.tasks import (
    ScoredTask,
    Stimulus,
    Task,
    TaskError,
    Term,
    estimate,
    name_key,
    overall_estimate,
    overall_terms,
    suggest,
)

from ..pages import printable
from ..reports.browser_data import score_name
from ..reports.estimates import in_reading_order, mean_statistic, overall_rows
from ..reports.sections import TaskSection
from ..runs.result import Estimate, ResultError

WHOLE = "all"


class ResultLine(NamedTuple):
    sections: list[TaskSection]
    """One, or all those of an overall score."""
    title: str
    metric: str
    """Empty for an overall score."""
    group: str | None
    """None for the whole task."""
    by_run: dict[str, Estimate]
    """By the runs' labels."""
    terms: Callable[[str], list[Term]]
    """From a run's label to what its figure is the sum of. It needs the tasks."""
    chance: float | None = None
    human: float | str | None = None
    human_is_ceiling: bool = False
    is_mean_score: bool = False

    def mean_of(self, labels: Collection[str]) -> Estimate | None:
        """None unless every run has the figure. The runs had the same items, so the interval pairs them."""
        if not self.by_run.keys() >= set(labels):
            return None
        found = [self.by_run[label] for label in labels]
        if len(found) == 1:
            return found[0]
        counts: dict[str, Any] = {"n": min(each.n for each in found), "ties": sum(each.ties for each in found)}
        values = [each.value for each in found if each.value is not None]
        if len(values) < len(found) or not all(section.task for section in self.sections):
            return Estimate(value=fmean(values) if len(values) == len(found) else None, ci=None, **counts)
        terms = [term for label in labels for term in self.terms(label)]
        shares = {str(n): Term(t.statistic, t.weight / len(found), t.offset / len(found)) for n, t in enumerate(terms)}
        return Estimate(**overall_estimate(shares) | counts)

    def spread_of(self, labels: Collection[str]) -> float | None:
        """The standard deviation between the runs."""
        values = [value for label in labels if (value := self.by_run[label].value) is not None]
        return stdev(values) if len(values) == len(labels) > 1 else None


def result_lines(parts: Sequence[TaskSection], by: Sequence[str]) -> list[ResultLine]:
    obstacles = [_why_not_by(section, by) for section in parts]
    if all(obstacles):
        raise ResultError(" ".join(dict.fromkeys(filter(None, obstacles))))
    lines: list[ResultLine] = []
    for section, obstacle in zip(parts, obstacles, strict=True):
        if obstacle:
            warnings.warn(printable(f"{obstacle} It is left out."), stacklevel=2)
            continue
        if by and section.task:
            lines += _broken_down(section, section.task, by)
        for name in (section.headline, section.blind_metric, section.probe_baseline):
            found = {each.label: each.result.metrics[name] for each in section.entries if name in each.result.metrics}
            if name and found:
                first = next(iter(found.values()))
                beside = first.chance, first.human, first.human_is_ceiling
                terms = partial(_metric_terms, section, section.task, name, None)
                lines.append(ResultLine([section], section.title, name, None, dict(found), terms, *beside))
    for row in [] if by else overall_rows(parts):
        label, score = next(iter(row.by_run.items()))
        counted = [section for section in parts if section.name in score.weights and section.entry(label)]
        terms = partial(_overall_terms, counted, score.weights)
        lines.append(ResultLine(counted, row.name, "", None, dict(row.by_run), terms, chance=0.0))
    return lines


def _metric_terms(
    section: TaskSection, task: Task | None, metric: str, indices: Sequence[int] | None, label: str
) -> list[Term]:
    entry = section.entry(label)
    assert task and entry
    return [Term(task.metrics[metric].for_model(entry.model).statistic(entry.records, indices))]


def _overall_terms(parts: Sequence[TaskSection], weights: Mapping[str, float], label: str) -> list[Term]:
    specs = {section.name: section.task.spec for section in parts if section.task}
    headlines = {each.name: _metric_terms(each, each.task, each.headline, None, label)[0].statistic for each in parts}
    return list(overall_terms(weights, specs, headlines).values())


def _why_not_by(section: TaskSection, by: Sequence[str]) -> str | None:
    if not by:
        return None
    task = section.task
    if task is None:
        return f"{section.name} cannot be broken down. {section.why_not_loaded}"
    some = dict.fromkeys(column for stimulus in task.all_stimuli for column in stimulus.row)
    columns = [column for column in some if all(column in stimulus.row for stimulus in task.all_stimuli)]
    for name in by:
        if name_key(name) in (*task.factors, *columns):
            continue
        of_raters = task.spec.ratings and task.spec.ratings.rater
        hint = " A column that differs between raters is in `rejoinder export --per rating`." if of_raters else ""
        known = [*task.factors, *(column for column in columns if column not in task.factors)]
        return f"{section.name} has no factor or column '{name}'. {suggest(name, known)}{hint}"
    return None


def _broken_down(section: TaskSection, task: Task, by: Sequence[str]) -> Iterator[ResultLine]:
    headline = task.spec.metrics[task.headline].model_copy(update={"by": [list(by)]})
    spec = task.spec.model_copy(update={"metrics": task.spec.metrics | {task.headline: headline}})
    try:
        regrouped = task.with_metrics_of(spec)
    except TaskError:
        # The headline compares texts that these columns would put into different groups.
        if not isinstance(task.kind, ScoredTask):
            raise
        yield from _mean_scores(section, task, by)
        return
    groups: dict[str, dict[str, Estimate]] = {}
    for entry in section.entries:
        (found,) = regrouped.headline_for(entry.model).summary(entry.records)["by"].values()
        for group, figures in found.items():
            groups.setdefault(group, {})[entry.label] = Estimate(**figures)
    metric = regrouped.metrics[task.headline]
    (members,) = metric.breakdowns.values()
    for group in in_reading_order(list(groups)):
        terms = partial(_metric_terms, section, regrouped, task.headline, members[group])
        yield ResultLine([section], section.title, task.headline, group, groups[group], terms, metric.chance_in_groups)


def _mean_scores(section: TaskSection, task: Task, by: Sequence[str]) -> Iterator[ResultLine]:
    members: dict[str, list[int]] = {}
    for index, stimulus in enumerate(task.stimuli):
        members.setdefault(", ".join(_value(task, stimulus, name) for name in by), []).append(index)
    # Models of different kinds may have scores of different kinds, which must not share a line.
    lines: dict[tuple[str, str], dict[str, list[Term]]] = {}
    for entry in section.entries:
        scores = entry.scores(task.metrics[task.headline])
        for group in in_reading_order(list(members)):
            mean = mean_statistic(task, entry, scores, members[group])
            lines.setdefault((score_name(task, entry), group), {})[entry.label] = [Term(mean)]
    for (name, group), terms in lines.items():
        by_run = {label: Estimate(**estimate(term.statistic)) for label, (term,) in terms.items()}
        yield ResultLine([section], section.title, name, group, by_run, terms.__getitem__, is_mean_score=True)


def _value(task: Task, stimulus: Stimulus, name: str) -> str:
    cell = {**stimulus.row, **task.conditions(stimulus)}[name_key(name)]
    return cell if isinstance(cell, str) else " ".join(cell)
