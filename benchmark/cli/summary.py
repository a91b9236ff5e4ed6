"""Results as tables for the terminal."""

from collections.abc import Iterator, Sequence

from tabulate import tabulate

from rejoinder.leaderboard import Description, Estimate, MetricResult, Result, caution_lines, p_figure
from rejoinder.leaderboard.metric_wording import blind_in_words

from ..engine.score_table import start_in_words
from ..engine.selection import Selection
from ..sweeps.sweep import SweptModel

_HEADERS = ("Task", "Metric", "Value", "95% interval", "p", "n", "Chance", "People", "Blind")
_LEFT_OUT_IF_EMPTY = ("p", "Blind")


def summary(result: Result, selection: Selection, *, every_metric: bool) -> str:
    """The headlines, and every metric of the user's own tasks."""
    rows: list[dict[str, str]] = []
    controls = [task.name for task in selection.tasks if not task.spec.ranked]
    for name, task in result.tasks.items():
        label = f"{name} (control)" if name in controls else name
        in_full = every_metric or task.file is not None
        for metric in dict.fromkeys([task.headline, *task.metrics] if in_full else [task.headline]):
            for row in _rows(metric, task.metrics[metric], in_full):
                rows.append({"Task": label} | row)
                label = ""
    rows += [{"Task": name, "Metric": "not applicable"} for name in result.not_applicable]
    for name, overall in result.overall.items():
        rows.append({"Task": f"overall: {name}", **_estimate(overall), "n": "", "Chance": _figure(0.0)})
    filled = {header for row in rows for header, cell in row.items() if cell != "-"}
    headers = [header for header in _HEADERS if header in filled or header not in _LEFT_OUT_IF_EMPTY]
    cells = [[row.get(header, "") for header in headers] for row in rows]
    table = tabulate(cells, headers, disable_numparse=True)
    return "\n".join([f"{result.model.id} ({Description(result).setting})", table, *notes(result, selection)])


def headline_table(points: Sequence[SweptModel], selection: Selection) -> str:
    rows = []
    for point in points:
        row = {"Model": point.model}
        result = point.result
        if result:
            values = {name: task.headline_value for name, task in result.tasks.items()}
            values |= {f"overall: {name}": overall.value for name, overall in result.overall.items()}
            row |= {name: _value(value) for name, value in values.items()}
            row |= dict.fromkeys(result.not_applicable, "n/a")
            row |= {f"overall: {name}": "n/a" for name in selection.overall if name not in result.overall}
        rows.append(row)
    said = {point.model: list(notes(point.result, selection)) for point in points if point.result}
    caveats = dict.fromkeys(
        note if all(note in others for others in said.values()) else f"{model}: {note}"
        for model, own in said.items()
        for note in own
    )
    return "\n".join([tabulate(rows, "keys", missingval="failed", disable_numparse=True), *caveats])


def notes(result: Result, selection: Selection) -> Iterator[str]:
    yield from result.notes
    controls = [task.name for task in selection.tasks if not task.spec.ranked]
    if controls:
        yield f"For a control ({', '.join(controls)}), chance is unbiased and higher is not better."
    tasks_by_start: dict[str, list[str]] = {}
    for name, task in result.tasks.items():
        if task.start_token is not None and (task.file or "start_token" in result.model.options):
            tasks_by_start.setdefault(start_in_words(task.start_token), []).append(name)
    for start, names in tasks_by_start.items():
        yield f"Scored after {start}: {', '.join(names)}."
    tasks_by_blind: dict[str, list[str]] = {}
    for chosen in selection.tasks:
        if chosen.name in result.tasks and result.tasks[chosen.name].metrics[chosen.headline].blind is not None:
            tasks_by_blind.setdefault(blind_in_words(chosen.spec, chosen.headline), []).append(chosen.name)
    for words, names in tasks_by_blind.items():
        where = f" on {', '.join(names)}" if len(tasks_by_blind) > 1 else ""
        yield f"Blind{where} is the figure of {words}."
    outside = [f"{name} {task.answers.outside:.1%}" for name, task in result.tasks.items() if task.answers]
    if outside:
        yield f"Of the answers, this much went to no option: {', '.join(outside)}."
    description = Description(result)
    yield from caution_lines({name: description.cautions_on(task) for name, task in result.tasks.items()})
    yield from (f"{caution.text}." for caution in description.cautions)
    yield from (f"Not applicable: {reason}." for reason in dict.fromkeys(result.not_applicable.values()))


def _rows(name: str, metric: MetricResult, in_full: bool) -> Iterator[dict[str, str]]:
    beside = {"Chance": _figure(metric.chance), "People": metric.people or "-", "Blind": _figure(metric.blind)}
    if not in_full:
        yield {"Metric": name, **_estimate(metric), **beside}
        return
    yield {"Metric": name, **_estimate(metric), "p": p_figure(metric.p), **beside}
    for columns, groups in metric.by.items():
        for label, group in groups.items():
            yield {"Metric": f"  {columns} = {label}", **_estimate(group), "p": p_figure(group.p)}


def _estimate(estimate: Estimate) -> dict[str, str]:
    interval = "[{:z.3f}, {:z.3f}]".format(*estimate.ci) if estimate.ci else "-"
    ties = f" ({estimate.ties} tied)" if estimate.ties else ""
    return {"Value": _value(estimate.value), "95% interval": interval, "n": f"{estimate.n}{ties}"}


def _value(value: float | None) -> str:
    return "undefined" if value is None else _figure(value)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:z.3f}"
