"""A task's metrics, each beside chance, people and the baseline without context."""

from collections.abc import Iterator

import altair as alt

from rejoinder.tasks import Metric, Scale, Task

from ..metric_wording import blind_in_words
from ..runs.result import MetricResult
from .figure_parts import CHANCE, MODEL, PEOPLE, Figure, heading, lines_of, padded, plot, with_ends
from .plain_words import axis_title
from .sections import TaskSection
from .wording import drawable

_MOST_PANELS = 8


def metric_figures(section: TaskSection, task: Task) -> Iterator[Figure]:
    metrics = [task.metrics[name] for name in section.metrics if name in task.metrics]
    baselines = {metric.spec.blind for metric in metrics}
    shown = [
        metric
        for metric in metrics
        if metric.name == section.headline or (_has_a_yardstick(metric) and metric.name not in baselines)
    ][:_MOST_PANELS]
    results = [result for metric in shown for result in _results(section, metric).values()]
    key = ["Dots and bars: values with 95% intervals."]
    if any(result.chance is not None for result in results):
        key.append("Grey line: chance.")
    of_people = {people_in_words(result) for result in results if _human_range(result)}
    if of_people:
        key.append(f"Blue: {' or '.join(sorted(of_people))}.")
    blind = dict.fromkeys(
        blind_in_words(task.spec, metric.name)
        for metric in shown
        if any(result.blind is not None for result in _results(section, metric).values())
    )
    if blind:
        key.append(f"Hollow dot: {', or '.join(blind)}.")
    yield Figure("metrics", "", " ".join(key), alt.vconcat(*(_panel(section, metric) for metric in shown), spacing=18))


def _results(section: TaskSection, metric: Metric) -> dict[str, MetricResult]:
    entries = [entry for entry in section.entries if metric.name in entry.result.metrics]
    return {drawable(entry.label): entry.result.metrics[metric.name] for entry in entries}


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


def people_in_words(result: MetricResult) -> str:
    return "the raters' noise ceiling" if result.human_is_ceiling else "what the task states of people"


def people_layers(result: MetricResult, x: alt.X, domain: list[float]) -> list[alt.Chart]:
    """A line where people are, or a shade over the side that they are on."""
    human = _human_range(result)
    if human is None:
        return []
    line = plot([{"value": human[0], "high": domain[1]}])
    if human[1] is None:
        return [line.mark_rect(color=PEOPLE, opacity=0.13).encode(x=x, x2="high:Q")]
    return [line.mark_rule(color=PEOPLE, strokeDash=[5, 3], strokeWidth=2.5).encode(x=x)]


def value_range(metric: Metric, result: MetricResult, drawn: list[float | None]) -> list[float]:
    """With room for the result's chance and people."""
    numbers = [*drawn, result.chance, *(_human_range(result) or ())]
    return padded([*numbers, 0.0] if metric.scale is Scale.NUMBER else [*numbers, 0.0, 1.0])


def _panel(section: TaskSection, metric: Metric) -> alt.LayerChart:
    results = _results(section, metric)
    first = next(iter(results.values()))
    rows = [{"run": label, "blind": result.blind, **with_ends(result)} for label, result in results.items()]
    drawn = [row[key] for row in rows for key in ("value", "low", "high", "blind")]
    domain = value_range(metric, first, drawn)
    scale = alt.Scale(domain=domain, nice=False, zero=False)
    title = lines_of(axis_title(metric), length=46)
    x = alt.X("value:Q", title=title, scale=scale, axis=alt.Axis(tickCount=5, titleFontSize=11))
    labels = alt.Axis(ticks=False, labelPadding=6, labelLimit=400)
    y = alt.Y("run:N", title=None, scale=alt.Scale(domain=list(results)), axis=labels)
    layers = []
    if first.chance is not None:
        layers.append(plot([{"value": first.chance}]).mark_rule(color=CHANCE, strokeWidth=1.5).encode(x=x))
    layers += people_layers(first, x, domain)
    layers.append(plot(rows).mark_rule(color=MODEL, strokeWidth=2).encode(x="low:Q", x2="high:Q", y=y))
    layers.append(plot(rows).mark_circle(color=MODEL, size=70, opacity=1).encode(x=x, y=y))
    blind = [{"run": row["run"], "value": row["blind"]} for row in rows if row["blind"] is not None]
    if blind:
        layers.append(plot(blind).mark_point(color="black", size=55, strokeWidth=1.3, opacity=1).encode(x=x, y=y))
    undefined = [{"run": label} for label, result in results.items() if result.value is None]
    if undefined:
        layers.append(plot(undefined).mark_text(text="undefined", color="#57606a").encode(y=y))
    details = [section.meaning(metric.name)]
    if first.human is not None:
        is_named = metric.spec.human in section.metrics and not first.human_is_ceiling
        details.append(f"People: {first.people}" + (f" ({metric.spec.human})" if is_named else ""))
    chart = alt.LayerChart(layer=layers, title=heading(metric.name, *details))
    return chart.properties(width=250, height=8 + 20 * len(rows))
