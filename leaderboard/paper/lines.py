"""The lines of a table of results: today's headline of each task, whole and broken down."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rejoinder.tasks import ScoredTask, Stimulus, Task, TaskError, name_key, suggest

from ..pages import printable
from ..reports.browser_data import score_name
from ..reports.estimates import in_reading_order, mean_score
from ..reports.sections import TaskSection
from ..runs.result import Estimate, ResultError

WHOLE = "all"


class ResultLine(NamedTuple):
    section: TaskSection
    metric: str
    group: str | None
    """None for the whole task."""
    by_run: dict[str, Estimate]
    """By the runs' labels."""
    chance: float | None = None
    human: float | str | None = None
    human_is_ceiling: bool = False
    is_mean_score: bool = False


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
                lines.append(ResultLine(section, name, None, dict(found), *beside))
    return lines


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
    for group in in_reading_order(list(groups)):
        yield ResultLine(section, task.headline, group, groups[group], task.metrics[task.headline].chance_in_groups)


def _mean_scores(section: TaskSection, task: Task, by: Sequence[str]) -> Iterator[ResultLine]:
    members: dict[str, list[int]] = {}
    for index, stimulus in enumerate(task.stimuli):
        members.setdefault(", ".join(_value(task, stimulus, name) for name in by), []).append(index)
    # Models of different kinds may have scores of different kinds, which must not share a line.
    lines: dict[tuple[str, str], ResultLine] = {}
    for entry in section.entries:
        name = score_name(task, entry)
        scores = entry.scores(task.metrics[task.headline])
        for group in in_reading_order(list(members)):
            line = lines.setdefault((name, group), ResultLine(section, name, group, {}, is_mean_score=True))
            line.by_run[entry.label] = mean_score(task, entry, scores, members[group])
    yield from lines.values()


def _value(task: Task, stimulus: Stimulus, name: str) -> str:
    cell = {**stimulus.row, **task.conditions(stimulus)}[name_key(name)]
    return cell if isinstance(cell, str) else " ".join(cell)
