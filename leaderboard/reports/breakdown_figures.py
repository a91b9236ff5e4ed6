"""A metric in each group of a column, and the map of one column crossed with another."""

from collections.abc import Iterator

import altair as alt

from rejoinder.tasks import Metric, Scale, Task, name_key

from ..pages import figure
from ..runs.result import MetricResult
from .estimates import in_reading_order
from .figure_parts import (
    CHANCE,
    PEOPLE,
    RUN_COLOURS,
    ChartRow,
    Figure,
    heading,
    lines_of,
    plot,
    series_encoding,
    with_ends,
)
from .metric_figures import people_in_words, people_layers, value_range
from .plain_words import axis_title, column_in_words
from .sections import ScoredRun, TaskSection
from .wording import drawable
from .yardsticks import in_groups

_MOST_GROUPS = 80
_MOST_LEVELS = 12


def breakdown_figures(section: TaskSection, task: Task) -> Iterator[Figure]:
    """Each column is drawn once, for the first metric that lists it. The headline comes first."""
    first_with: dict[tuple[str, ...], Metric] = {}
    for name in section.metrics:
        if name in task.metrics:
            for listed in task.metrics[name].spec.by:
                first_with.setdefault(tuple(listed), task.metrics[name])
    for columns, metric in first_with.items():
        if len(columns) == 1:
            yield from _groups(section, task, metric, columns[0])
    crossed = [columns for columns in first_with if len(columns) == 2]
    if crossed:
        yield from _maps(section, task, first_with[crossed[0]], crossed[0])


def _groups(section: TaskSection, task: Task, metric: Metric, column: str) -> Iterator[Figure]:
    entries = [entry for entry in section.entries if metric.name in entry.result.metrics]
    found = {entry.label: entry.result.metrics[metric.name].by.get(column, {}) for entry in entries}
    first = next(iter(found.values()))
    if not 0 < len(first) <= _MOST_GROUPS:
        return
    names = {group: drawable(f"{group} (n={first[group].n})") for group in in_reading_order(list(first))}
    rows = [
        {"series": drawable(label), "group": names[group], **with_ends(estimate)}
        for label, groups in found.items()
        for group, estimate in groups.items()
        if group in names
    ]
    runs = list(map(drawable, found))
    whole = entries[0].result.metrics[metric.name]
    of_groups = in_groups(task, entries[0], metric, column)
    yardsticks = [{"group": names[group], **of_groups[group]._asdict()} for group in names]
    drawn = [row[key] for row in rows for key in ("value", "low", "high")]
    domain = value_range(metric, whole, [*drawn, *(number for pair in of_groups.values() for number in pair)])
    scale = alt.Scale(domain=domain, nice=False, zero=False)
    x = alt.X("value:Q", title=lines_of(axis_title(metric), length=40), scale=scale, axis=alt.Axis(tickCount=5))
    labels = alt.Axis(labelLimit=400, ticks=False, labelPadding=6)
    y = alt.Y("group:N", title=None, scale=alt.Scale(domain=list(names.values()), paddingInner=0.3), axis=labels)
    place = {"y": y, "yOffset": alt.YOffset("series:N", scale=alt.Scale(domain=runs))}
    series = series_encoding(runs, None, RUN_COLOURS)
    layers, key = _yardstick_layers(whole, yardsticks, x, y, domain)
    caption = f"Dots and bars: values with 95% intervals.{key}"
    bars = plot(rows).mark_rule(strokeWidth=1.5)
    layers.append(bars.encode(x="low:Q", x2="high:Q", color=series["color"], **place))
    layers.append(plot(rows).mark_point(filled=True, size=55, opacity=1).encode(x=x, **place, **series))
    if any(row["value"] is None for row in rows):
        caption += " Where a dot is missing, the value is undefined."
    if any(estimate.few_clusters for groups in found.values() for estimate in groups.values()):
        caption += " Some groups have too few clusters for their intervals to be trusted."
    title = f"{metric.name} by {column_in_words(task.spec, column)}"
    if len(runs) == 1:
        title = f"{runs[0]}: {title}"
    chart = alt.LayerChart(layer=layers, title=heading(title, section.meaning(metric.name)))
    yield Figure(f"by {column}", "", caption, chart.properties(width=250, height=len(names) * (10 + 11 * len(runs))))


def _yardstick_layers(
    whole: MetricResult, groups: list[ChartRow], x: alt.X, y: alt.Y, domain: list[float]
) -> tuple[list[alt.Chart], str]:
    """Chance and people, for each group where they have their own. Returns the key too."""

    def ticks(field: str, colour: str) -> alt.Chart:
        rows = [{"group": row["group"], "value": row[field]} for row in groups if row[field] is not None]
        marks: alt.Chart = plot(rows).mark_tick(color=colour, thickness=2.5, size=18, opacity=1).encode(x=x, y=y)
        return marks

    layers, key = [], ""
    chances = {row["chance"] for row in groups}
    if len(chances) > 1:
        layers.append(ticks("chance", CHANCE))
        key += " Grey: chance in each group."
    elif None not in chances:
        layers.append(plot([{"value": chances.pop()}]).mark_rule(color=CHANCE, strokeWidth=1.5).encode(x=x))
        key += " Grey line: chance."
    if any(row["people"] is not None for row in groups):
        layers.append(ticks("people", PEOPLE))
        key += f" Blue: {people_in_words(whole) if whole.human_is_ceiling else 'people'} in each group."
    elif of_all := people_layers(whole, x, domain):
        layers += of_all
        key += f" Blue: {people_in_words(whole)}, for all the groups together."
    return layers, key


def _maps(section: TaskSection, task: Task, metric: Metric, columns: tuple[str, ...]) -> Iterator[Figure]:
    entries = [entry for entry in section.entries if metric.name in entry.result.metrics]
    cells_of = {entry.label: _cells(task, entry, metric, columns) for entry in entries}
    domain = _colour_domain(metric, [cell["value"] for cells in cells_of.values() for cell in cells])
    # Pale enough at both ends for black figures.
    colours = alt.Scale(domain=domain, range=["#f0a068", "#f7f7f7", "#5aa7d6"], interpolate="rgb")
    legend = alt.Legend(orient="bottom", gradientLength=200, titleLimit=340, values=domain, format=".2f")
    colour = alt.Color("value:Q", title=drawable(axis_title(metric)), scale=colours, legend=legend)
    down_title, across_title = (lines_of(column_in_words(task.spec, column), length=36) for column in columns)
    middle = "chance" if domain[1] == metric.chance_in_groups else "the middle"
    caption = f"White is {middle}, {domain[1]:.3g}. Blue is above it and orange below. A blank cell has no value."
    for label, cells in cells_of.items():
        down, across = (in_reading_order(sorted({cell[side] for cell in cells})) for side in ("down", "across"))
        if not cells or max(len(down), len(across)) > _MOST_LEVELS:
            continue
        angle = 0 if max(map(len, across)) <= 7 else -40
        grid = plot(cells).encode(
            x=alt.X("across:N", title=across_title, scale=alt.Scale(domain=across), axis=alt.Axis(labelAngle=angle)),
            y=alt.Y("down:N", title=down_title, scale=alt.Scale(domain=down)),
        )
        chart = alt.LayerChart(
            layer=[
                grid.mark_rect(stroke="#d8dee4").encode(color=colour),
                grid.mark_text(color="black", dy=-6, fontSize=13).encode(text="shown:N"),
                grid.mark_text(color="#333333", dy=9, fontSize=10).encode(text="n:N"),
            ],
            title=heading(label, f"{metric.name}: {section.meaning(metric.name)}"),
        )
        yield Figure("map", label, caption, chart.properties(width=48 * len(across), height=40 * len(down)))


def _colour_domain(metric: Metric, values: list[float]) -> list[float]:
    """One for all the runs."""
    chance = metric.chance_in_groups
    if metric.scale is Scale.NUMBER:
        middle = chance or 0.0
        reach = max((abs(value - middle) for value in values), default=0.0) or 1.0
        return [middle - reach, middle, middle + reach]
    if metric.scale is Scale.CORRELATION:
        return [-1.0, 0.0, 1.0]
    return [0.0, chance if chance and 0 < chance < 1 else 0.5, 1.0]


def _cells(task: Task, entry: ScoredRun, metric: Metric, columns: tuple[str, ...]) -> list[ChartRow]:
    # A result joins the two values with a comma, which a value may hold too.
    firsts = {}
    for stimulus in task.stimuli:
        values = {**stimulus.row, **task.conditions(stimulus)}
        first, second = (str(values.get(name_key(column), "")).strip() for column in columns)
        firsts[f"{first}, {second}"] = first
    cells = []
    for label, estimate in entry.result.metrics[metric.name].by.get(", ".join(columns), {}).items():
        if estimate.value is not None:
            first = firsts.get(label, label.partition(", ")[0])
            place = {"down": drawable(first), "across": drawable(label[len(first) + 2 :])}
            cells.append({**place, "value": estimate.value, "shown": figure(estimate.value, 2), "n": f"n={estimate.n}"})
    return cells
