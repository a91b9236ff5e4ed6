"""The mean score in each condition, or the mean surprisal of each region."""

from collections.abc import Iterator

import altair as alt

from rejoinder.tasks import Ability, ScoredTask, Task

from ..runs.result import Estimate
from .browser_data import score_name
from .estimates import mean_score
from .figure_parts import ChartRow, Figure, heading, lines_of, on_one_scale, padded, plot, series_encoding
from .sections import ScoredRun, TaskSection
from .wording import drawable

REGION = "region"
_MOST_LEVELS = 12
_MOST_REGIONS = 40
_MOST_SERIES = 16

_Conditions = dict[tuple[str, ...], list[int]]


def condition_figures(section: TaskSection, task: Task) -> Iterator[Figure]:
    """The last factor runs along the x axis, and the others make the series."""
    if not isinstance(task.kind, ScoredTask) or not task.factors:
        return
    if isinstance(task.spec.options, str):
        return  # The options of a cell are only numbered, and mean something else in every item.
    by_region = task.factors[-1] == REGION
    conditions = _conditions(task)
    series = list(dict.fromkeys(_series_name(condition) for condition in conditions))
    most_levels = _MOST_REGIONS if by_region else _MOST_LEVELS
    if len({condition[-1] for condition in conditions}) > most_levels or len(series) > _MOST_SERIES:
        return
    levels = _in_order_of_appearance(conditions)
    means = {entry.label: _means(task, entry, conditions) for entry in section.entries}
    for entry in section.entries:
        # Regions are drawn as surprisal, as reading studies draw them.
        sign = -1 if by_region and Ability.RESPONSE_TOKENS in entry.model.gives else 1
        rows = _rows(means[entry.label], sign)
        peers = [row for peer in on_one_scale(task, entry, section.entries) for row in _rows(means[peer.label], sign)]
        if not rows:
            continue
        title = _surprisal_name(task, entry) if sign < 0 else score_name(task, entry)
        domain = padded(row[key] for row in peers for key in ("value", "low", "high"))
        chart = _chart(task, rows, levels, series, title, domain)
        subject = "regions" if by_region else "conditions"
        yield Figure(
            subject, entry.label, _caption(entry, means[entry.label]), chart.properties(title=heading(entry.label))
        )


def _conditions(task: Task) -> _Conditions:
    conditions: _Conditions = {}
    for index, stimulus in enumerate(task.stimuli):
        levels = task.conditions(stimulus)
        # The negatives are numbered only to tell them apart.
        if task.spec.negatives and levels["candidate"] != "true":
            levels["candidate"] = "negative"
        conditions.setdefault(tuple(levels.values()), []).append(index)
    return conditions


def _in_order_of_appearance(conditions: _Conditions) -> list[str]:
    """A level that the first series lacks goes before the one that follows it in its own."""
    of_series: dict[tuple[str, ...], list[str]] = {}
    for condition in conditions:
        of_series.setdefault(condition[:-1], []).append(condition[-1])
    levels: list[str] = []
    for own in of_series.values():
        place = len(levels)
        for level in reversed(own):
            if level not in levels:
                levels.insert(place, level)
            place = levels.index(level)
    return list(map(drawable, levels))


def _series_name(condition: tuple[str, ...]) -> str:
    return drawable(", ".join(condition[:-1]))


def _means(task: Task, entry: ScoredRun, conditions: _Conditions) -> dict[tuple[str, ...], Estimate]:
    scores = entry.scores(task.metrics[task.headline])
    return {condition: mean_score(task, entry, scores, indices) for condition, indices in conditions.items()}


def _rows(means: dict[tuple[str, ...], Estimate], sign: int) -> list[ChartRow]:
    rows = []
    for condition, mean in means.items():
        if mean.value is None:
            continue
        row: ChartRow = {"level": drawable(condition[-1]), "series": _series_name(condition), "low": None, "high": None}
        if mean.ci:
            row["low"], row["high"] = sorted(sign * end for end in mean.ci)
        rows.append(row | {"value": sign * mean.value})
    return rows


def _surprisal_name(task: Task, entry: ScoredRun) -> str:
    name = score_name(task, entry)
    if name.startswith("minus "):
        return f"{name.removeprefix('minus ')} (nats)"
    is_per_token = "per token" in name or "mean token" in name
    return "surprisal per token (nats)" if is_per_token else "surprisal (nats)"


def _caption(entry: ScoredRun, means: dict[tuple[str, ...], Estimate]) -> str:
    caption = "Means with 95% intervals over the task's clusters. Whether they overlap is no test of a difference."
    if any(record.get("tokens") == 0 for record in entry.records):
        caption += " Empty regions are left out."
    if any(mean.few_clusters for mean in means.values()):
        caption += " There are too few clusters for the intervals to be trusted."
    return caption


def _chart(
    task: Task, rows: list[ChartRow], levels: list[str], series: list[str], title: str, domain: list[float]
) -> alt.LayerChart:
    width = max(280, len(levels) * max(30, 7 * len(series)))
    labels_fit = 7 * max(map(len, levels)) < width / len(levels)
    place = {
        "x": alt.X(
            "level:N",
            title=drawable(task.factors[-1]),
            scale=alt.Scale(domain=levels, paddingInner=0.6, paddingOuter=0.3),
            axis=alt.Axis(labelAngle=0 if labels_fit else -40),
        ),
        "xOffset": alt.XOffset("series:N", scale=alt.Scale(domain=series)),
    }
    y = alt.Y("value:Q", title=lines_of(title, length=36), scale=alt.Scale(domain=domain, nice=False, zero=False))
    styles = series_encoding(series, drawable(", ".join(task.factors[:-1])))
    layers = [plot(rows).mark_rule(strokeWidth=1.5).encode(y="low:Q", y2="high:Q", color=styles["color"], **place)]
    if task.factors[-1] == REGION:
        ordered = [row | {"place": levels.index(row["level"])} for row in rows]
        line = plot(ordered).mark_line(strokeWidth=1.3, opacity=0.8)
        layers.append(line.encode(y=y, color=styles["color"], order="place:Q", **place))
    layers.append(plot(rows).mark_point(filled=True, size=55, opacity=1).encode(y=y, **place, **styles))
    return alt.LayerChart(layer=layers, width=width, height=220)
