"""The mean in each condition or region: of each model's scores, and of people's answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import altair as alt

from rejoinder.tasks import Ability, ScoredTask, Task, by_question

from ..charts import PALETTE
from ..runs.result import Estimate
from .browser_data import peoples_shares, score_name
from .estimates import mean_of_people, mean_score
from .figure_parts import (
    MODEL,
    PEOPLE,
    ChartRow,
    Figure,
    heading,
    lines_of,
    named_ticks,
    on_one_scale,
    padded,
    plot,
    rating_axis,
    score_key,
    series_encoding,
    with_ends,
)
from .rating_scale import RatingScale, option_texts
from .sections import ScoredRun, TaskSection
from .wording import drawable

REGION = "region"
_MOST_LEVELS = 12
_MOST_REGIONS = 40
_MOST_SERIES = 16
_LETTER_WIDTH = 7

_Conditions = dict[tuple[str, ...], list[int]]
_Means = dict[tuple[str, ...], Estimate]


@dataclass(frozen=True)
class _Layout:
    """The last factor runs along the x axis, and the others make the series."""

    factors: list[str]
    levels: dict[str, str]
    """What the axis says for each."""
    series: list[str]

    @property
    def is_of_regions(self) -> bool:
        return self.factors[-1] == REGION


def condition_figures(section: TaskSection, task: Task) -> Iterator[Figure]:
    if not isinstance(task.kind, ScoredTask) or isinstance(task.spec.options, str):
        return  # The options of a cell are only numbered, and mean something else in every item.
    # A factor that only tells an item's questions apart would make a series of each.
    factors = [factor for factor in task.factors if not task.spec.prompt or is_of_the_design(task, factor)]
    if not factors or task.spec.words or not is_of_the_design(task, factors[-1]):
        return
    conditions = _conditions(task, factors)
    texts = option_texts(task.spec)
    layout = _Layout(
        factors,
        {drawable(level): texts.get(level, level) for level in _in_order_of_appearance(conditions)},
        list(dict.fromkeys(map(_series_name, conditions))),
    )
    most_levels = _MOST_REGIONS if layout.is_of_regions else _MOST_LEVELS
    if len(layout.levels) > most_levels or len(layout.series) > _MOST_SERIES:
        return
    yield from _of_people(task, layout, conditions)
    means = {entry.label: _means(task, entry, conditions) for entry in section.entries}
    for entry in section.entries:
        if _rows(means[entry.label]):
            peers = [means[peer.label] for peer in on_one_scale(task, entry, section.entries)]
            yield _of_a_model(task, entry, layout, means[entry.label], peers)


def is_of_the_design(task: Task, factor: str) -> bool:
    """False for one that only names an item's candidates, so that most of its levels are in one item alone."""
    position = task.factors.index(factor)
    in_items = {(stimulus.condition[position], stimulus.item) for stimulus in task.all_stimuli}
    levels, items = (set(column) for column in zip(*in_items, strict=True))
    return len(items) == 1 or len(in_items) >= 2 * len(levels)


def _of_a_model(task: Task, entry: ScoredRun, layout: _Layout, means: _Means, peers: list[_Means]) -> Figure:
    is_upside_down = layout.is_of_regions and Ability.RESPONSE_TOKENS in entry.model.gives
    domain = padded(row[key] for peer in peers for row in _rows(peer) for key in ("value", "low", "high"))
    y = _value_axis(score_name(task, entry), padded([0, 1]) if task.spec.prompt else domain, is_upside_down)
    caption = _caption(means)
    if not task.spec.prompt:
        caption += f" {score_key(task, entry)}"
    if is_upside_down:
        caption += " The axis is upside down, so a peak is a surprise, as in reading studies."
    if any(record.get("tokens") == 0 for record in entry.records):
        caption += " Empty regions are left out."
    chart = _chart(layout, _rows(means), y, MODEL).properties(title=heading(entry.label))
    return Figure("regions" if layout.is_of_regions else "conditions", entry.label, caption, chart)


def _of_people(task: Task, layout: _Layout, conditions: _Conditions) -> Iterator[Figure]:
    if not _each_was_rated(task):
        return
    if task.spec.prompt:
        values = peoples_shares(task)
        y = _value_axis("share of people who chose the option", padded([0, 1]))
    else:
        values = task.metrics[task.headline].ratings(range(len(task.stimuli)), "mean").tolist()
        y = rating_axis("value", replace(RatingScale.of(task.spec), aggregate="mean"))
    if values:
        means = {condition: mean_of_people(task, values, indices) for condition, indices in conditions.items()}
        caption = f"{_caption(means)} The intervals take the raters as given."
        chart = _chart(layout, _rows(means), y, PEOPLE).properties(title=heading("People"))
        yield Figure("conditions", "people", caption, chart)


def _each_was_rated(task: Task) -> bool:
    """False where texts only share their row's ratings, as the sides of a contrast and negatives do."""
    if not task.spec.ratings or task.spec.rates_whole_items:
        return False
    rated = [task.stimuli[options[0]] for options in by_question(task.stimuli)] if task.spec.prompt else task.stimuli
    return len({row for stimulus in rated for _, row in stimulus.rated_on[:1]}) == len(rated)


def _conditions(task: Task, factors: list[str]) -> _Conditions:
    conditions: _Conditions = {}
    for index, stimulus in enumerate(task.stimuli):
        levels = task.conditions(stimulus)
        # The negatives are numbered only to tell them apart.
        if task.spec.negatives and levels["candidate"] != "true":
            levels["candidate"] = "negative"
        conditions.setdefault(tuple(levels[factor] for factor in factors), []).append(index)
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
    return levels


def _series_name(condition: tuple[str, ...]) -> str:
    return drawable(", ".join(condition[:-1]))


def _means(task: Task, entry: ScoredRun, conditions: _Conditions) -> _Means:
    scores = entry.scores(task.metrics[task.headline])
    return {condition: mean_score(task, entry, scores, indices) for condition, indices in conditions.items()}


def _rows(means: _Means) -> list[ChartRow]:
    return [
        {"level": drawable(condition[-1]), "series": _series_name(condition), **with_ends(mean)}
        for condition, mean in means.items()
        if mean.value is not None
    ]


def _caption(means: _Means) -> str:
    caption = "Means with 95% intervals over the task's clusters. Whether they overlap is no test of a difference."
    if any(mean.few_clusters for mean in means.values()):
        caption += " There are too few clusters for the intervals to be trusted."
    return caption


def _value_axis(title: str, domain: list[float], is_upside_down: bool = False) -> alt.Y:
    scale = alt.Scale(domain=domain, nice=False, zero=False, reverse=is_upside_down)
    return alt.Y("value:Q", title=lines_of(title, length=36), scale=scale)


def _level_axis(labels: dict[str, str], width: int) -> alt.Axis:
    """Upright, on several lines if need be. If a word is too long for that, they are slanted."""
    room = width // len(labels) // _LETTER_WIDTH
    if all(len(word) <= room for label in labels.values() for word in label.split()):
        lines = {level: lines_of(label, length=room, most=4) for level, label in labels.items()}
        return alt.Axis(labelAngle=0, labelExpr=named_ticks(lines))
    return alt.Axis(labelAngle=-40, labelExpr=named_ticks({level: [drawable(labels[level])] for level in labels}))


def _chart(layout: _Layout, rows: list[ChartRow], y: alt.Y, lone_colour: str) -> alt.LayerChart:
    levels = list(layout.levels)
    width = max(280, len(levels) * max(30, 7 * len(layout.series)))
    place = {
        "x": alt.X(
            "level:N",
            title=drawable(layout.factors[-1]),
            scale=alt.Scale(domain=levels, paddingInner=0.6, paddingOuter=0.3),
            axis=_level_axis(layout.levels, width),
        ),
        "xOffset": alt.XOffset("series:N", scale=alt.Scale(domain=layout.series)),
    }
    palette = PALETTE if len(layout.series) > 1 else [lone_colour]
    styles = series_encoding(layout.series, drawable(", ".join(layout.factors[:-1])), palette)
    # An interval may reach past the end of a rating scale.
    bars = plot(rows).mark_rule(strokeWidth=1.5, clip=True)
    layers = [bars.encode(y="low:Q", y2="high:Q", color=styles["color"], **place)]
    if layout.is_of_regions:
        ordered = [row | {"place": levels.index(row["level"])} for row in rows]
        line = plot(ordered).mark_line(strokeWidth=1.3, opacity=0.8)
        layers.append(line.encode(y=y, color=styles["color"], order="place:Q", **place))
    layers.append(plot(rows).mark_point(filled=True, size=55, opacity=1).encode(y=y, **place, **styles))
    return alt.LayerChart(layer=layers, width=width, height=220)
