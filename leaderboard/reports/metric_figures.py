"""Figures of a task's metrics: each beside chance and people, and the map of one crossed with another."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import altair as alt

from rejoinder.tasks import Metric, Scale, Task, name_key

from ..charts import PALETTE
from ..pages import figure
from ..runs.result import Estimate, MetricResult
from .sections import ScoredRun, TaskSection
from .wording import drawable, reference

PEOPLE = PALETTE[0]
MODEL = PALETTE[1]
_MOST_PANELS = 8
_MOST_LEVELS = 12


class Figure(NamedTuple):
    kind: str
    subject: str
    """Whose figure it is, where each run has its own."""
    caption: str
    chart: alt.TopLevelMixin


def plot(rows: list[dict[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": rows})


def heading(title: str, *details: str) -> alt.TitleParams:
    lines = [drawable(line) for detail in details for line in textwrap.wrap(detail, 54, max_lines=3)]
    return alt.TitleParams(drawable(title), subtitle=lines, frame="bounds", limit=380)


def metric_figures(section: TaskSection, task: Task) -> Iterator[Figure]:
    metrics = [task.metrics[name] for name in section.metrics if name in task.metrics]
    shown = [metric for metric in metrics if _has_a_yardstick(metric) or metric.name == section.headline]
    panels = [_panel(section, metric) for metric in shown[:_MOST_PANELS]]
    caption = "Values with 95% intervals. Grey line: chance. Blue: what people do, where the task states it."
    yield Figure("metrics", "", caption, alt.vconcat(*panels, spacing=18))
    crossed = ((metric, columns) for metric in metrics for columns in metric.spec.by if len(columns) == 2)
    found = next(crossed, None)
    if found:
        for entry in section.entries:
            yield from _map(task, entry, *found)


def _has_a_yardstick(metric: Metric) -> bool:
    spec = metric.spec
    return metric.is_always_drawn or (not spec.measure and (spec.chance is not None or bool(spec.human)))


def _human_range(result: MetricResult) -> tuple[float, float | None] | None:
    """Where people are: at a value, or anywhere above one. Other wordings are only written out."""
    if isinstance(result.human, float):
        return result.human, result.human
    side, _, level = (result.human or "").partition(" ")
    value = {"half": 0.5, "chance": result.chance}.get(level)
    if value is None or side not in ("about", "above"):
        return None
    return value, value if side == "about" else None


def _panel(section: TaskSection, metric: Metric) -> alt.LayerChart:
    entries = [entry for entry in section.entries if metric.name in entry.result.metrics]
    results = {drawable(entry.label): entry.result.metrics[metric.name] for entry in entries}
    first = next(iter(results.values()))
    rows = [
        {"run": label, "value": result.value, "low": result.ci and result.ci[0], "high": result.ci and result.ci[1]}
        for label, result in results.items()
    ]
    human = _human_range(first)
    drawn = [row[key] for row in rows for key in ("value", "low", "high")] + [first.chance, *(human or ())]
    numbers = [number for number in drawn if isinstance(number, float)]
    numbers += [0.0] if metric.scale is Scale.NUMBER else [0.0, 1.0]
    low, high = min(numbers), max(numbers) if max(numbers) > min(numbers) else 1.0
    if metric.scale is Scale.NUMBER:
        low, high = low - (high - low) / 10, high + (high - low) / 10
    scale = alt.Scale(domain=[low, high], nice=False)
    x = alt.X("value:Q", title=None, scale=scale, axis=alt.Axis(tickCount=5))
    y = alt.Y("run:N", title=None, scale=alt.Scale(domain=list(results)), axis=alt.Axis(ticks=False, labelPadding=6))
    layers = []
    if first.chance is not None:
        layers.append(plot([{"value": first.chance}]).mark_rule(color="#666666").encode(x=x))
    if human:
        line = plot([{"value": human[0], "high": high}])
        if human[1] is None:
            layers.append(line.mark_rect(color=PEOPLE, opacity=0.13).encode(x=x, x2="high:Q"))
        else:
            layers.append(line.mark_rule(color=PEOPLE, strokeDash=[5, 3], strokeWidth=2.5).encode(x=x))
    layers.append(plot(rows).mark_rule(color=MODEL, strokeWidth=2).encode(x="low:Q", x2="high:Q", y=y))
    layers.append(plot(rows).mark_circle(color=MODEL, size=70, opacity=1).encode(x=x, y=y))
    undefined = [{"run": label} for label, result in results.items() if result.value is None]
    if undefined:
        layers.append(plot(undefined).mark_text(text="undefined", color="#57606a").encode(y=y))
    details = [metric.formula_text]
    if first.human is not None:
        source = f" ({metric.spec.human})" if metric.spec.human in section.metrics else ""
        details.append(f"People: {reference(first.human)}{source}")
    chart = alt.LayerChart(layer=layers, title=heading(metric.name, *details))
    return chart.properties(width=250, height=8 + 20 * len(rows))


def _map(task: Task, entry: ScoredRun, metric: Metric, columns: list[str]) -> Iterator[Figure]:
    result = entry.result.metrics.get(metric.name)
    if result is None:
        return
    cells = _cells(task, columns, result.by.get(", ".join(columns), {}))
    down, across = ({cell[side] for cell in cells} for side in ("down", "across"))
    if not cells or max(len(down), len(across)) > _MOST_LEVELS:
        return
    if metric.scale is Scale.NUMBER:
        middle = result.chance or 0.0
        reach = max(abs(cell["value"] - middle) for cell in cells) or 1.0
        domain = [middle - reach, middle, middle + reach]
    elif metric.scale is Scale.CORRELATION:
        domain = [-1.0, 0.0, 1.0]
    else:
        domain = [0.0, result.chance if result.chance and 0 < result.chance < 1 else 0.5, 1.0]
    # Pale enough at both ends for black figures.
    colours = alt.Scale(domain=domain, range=["#f0a068", "#f7f7f7", "#5aa7d6"], interpolate="rgb")
    grid = plot(cells).encode(
        x=alt.X("across:N", title=drawable(columns[1]), axis=alt.Axis(labelAngle=0, labelLimit=46)),
        y=alt.Y("down:N", title=drawable(columns[0])),
    )
    chart = alt.LayerChart(
        layer=[
            grid.mark_rect(stroke="#d8dee4").encode(color=alt.Color("value:Q", scale=colours, legend=None)),
            grid.mark_text(color="black", dy=-6, fontSize=13).encode(text="shown:N"),
            grid.mark_text(color="#333333", dy=9, fontSize=10).encode(text="n:N"),
        ],
        title=heading(entry.label, f"{metric.name} by {columns[0]} and {columns[1]}"),
    )
    caption = f"{metric.name} for each {columns[0]} and {columns[1]}. Blue is above {domain[1]:.3g}, orange below."
    yield Figure("map", entry.label, caption, chart.properties(width=48 * len(across), height=40 * len(down)))


def _cells(task: Task, columns: list[str], groups: dict[str, Estimate]) -> list[dict[str, Any]]:
    # A result joins the two values with a comma, which a value may hold too.
    keys, firsts = [name_key(column) for column in columns], {}
    for stimulus in task.stimuli:
        values = {**stimulus.row, **task.conditions(stimulus)}
        first, second = (str(values.get(key, "")).strip() for key in keys)
        firsts[f"{first}, {second}"] = first
    cells = []
    for label, estimate in groups.items():
        if estimate.value is not None:
            first = firsts.get(label, label.partition(", ")[0])
            place = {"down": drawable(first), "across": drawable(label[len(first) + 2 :])}
            cells.append({**place, "value": estimate.value, "shown": figure(estimate.value, 2), "n": f"n={estimate.n}"})
    return cells
