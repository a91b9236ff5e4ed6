"""Figures of the scores themselves: against people's ratings, and sorted within each context."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import altair as alt
import numpy as np

from rejoinder.tasks import Scale, ScoredTask, Stimulus, Task, shuffled

from ..charts import PALETTE
from .browser_data import score_name
from .condition_figures import is_of_the_design
from .figure_parts import (
    MODEL,
    PEOPLE,
    ChartRow,
    Figure,
    heading,
    lines_of,
    on_one_scale,
    padded,
    plot,
    rating_axis,
    score_key,
    series_encoding,
)
from .plain_words import contrast_in_words, formula_in_words
from .rating_scale import RatingScale
from .sections import ScoredRun, TaskSection, correct_candidates, ratings
from .wording import drawable, with_interval

_MOST_POINTS = 400
_MOST_COLOURED_POINTS = 2000
_MOST_BOXES = 10
_MOST_CONTEXTS = 20
_MOST_CANDIDATES = 30
_MOST_RANKS_NAMED = 10
_SIZE: dict[str, Any] = {"width": 290, "height": 220}


def score_figures(section: TaskSection, task: Task) -> Iterator[Figure]:
    headline = task.metrics[task.headline]
    if not isinstance(task.kind, ScoredTask) or not headline.indices:
        return
    correct = correct_candidates(task)
    if task.spec.ratings:
        for entry in section.entries:
            if _rated_rows(task, entry, correct, []):
                yield _against_ratings(task, entry, on_one_scale(task, entry, section.entries), correct)
    contexts = {item: members for item, members in headline.items(headline.indices).items() if len(members) > 2}
    if not (contexts and task.spec.response and (task.spec.ratings or any(correct))):
        return
    if max(map(len, contexts.values())) > _MOST_CANDIDATES:
        return
    chosen = [contexts[item] for item in shuffled(set(contexts), "report")[:_MOST_CONTEXTS]]
    caption = "A line for each context with three or more candidates, from the highest to the lowest."
    if any(correct):
        caption += " Dots are the correct candidates."
    if len(chosen) < len(contexts):
        caption += f" A seeded sample of {len(chosen)} of {len(contexts):,}."
    if task.spec.ratings:
        chart = _sorted_lines(chosen, ratings(task), correct, rating_axis("value", RatingScale.of(task.spec)), PEOPLE)
        yield Figure("sorted", "people", caption, chart.properties(title=heading("People")))
    for entry in section.entries:
        peers = [peer.scores(headline) for peer in on_one_scale(task, entry, section.entries)]
        y = _score_axis(score_name(task, entry), (peer[i] for peer in peers for members in chosen for i in members))
        chart = _sorted_lines(chosen, entry.scores(headline), correct, y, MODEL).properties(title=heading(entry.label))
        yield Figure("sorted", entry.label, f"{caption} {score_key(task, entry)}", chart)


def _score_axis(name: str, values: Iterable[float]) -> alt.Y:
    scale = alt.Scale(domain=padded(values), nice=False, zero=False)
    return alt.Y("value:Q", title=lines_of(name, length=36), scale=scale)


def _colouring(task: Task) -> list[str]:
    """The factors of the design whose conditions are few enough to have a colour each."""
    if task.spec.rates_whole_items:
        return []  # A point is then an item, in all its conditions.
    colouring: list[str] = []
    for factor in task.factors[:-1] if task.spec.prompt else task.factors:
        wanted = [*colouring, factor]
        conditions = {_condition(task, stimulus, wanted) for stimulus in task.stimuli}
        if is_of_the_design(task, factor) and 1 < len(conditions) <= len(PALETTE):
            colouring = wanted
    return colouring


def _condition(task: Task, stimulus: Stimulus, factors: Sequence[str]) -> str:
    levels = task.conditions(stimulus)
    return drawable(", ".join(levels[factor] for factor in factors))


def _rated_rows(task: Task, entry: ScoredRun, correct: Sequence[bool], colouring: Sequence[str]) -> list[ChartRow]:
    rated = ratings(task)
    return [
        {"rating": rated[index], "score": value, "correct": correct[index]}
        | {"series": _condition(task, task.stimuli[index], colouring)}
        for index, value in task.headline_for(entry.model).rated_values(entry.records).items()
    ]


def _scores_drawn(rows: list[ChartRow], as_boxes: bool) -> list[float]:
    return [box[end] for box in _boxes(rows) for end in ("p5", "p95")] if as_boxes else [row["score"] for row in rows]


def _what_is_plotted(task: Task, entry: ScoredRun) -> tuple[str, str]:
    """The title of the model's axis, and the caption."""
    if task.spec.prompt:
        caption = "People's ratings against the model's, when it is asked. Any names of ratings are the prompt's."
        return "the mean rating of the model's answer", caption
    if contrast := task.spec.metrics[task.headline].contrast:
        caption = f"People's ratings of each item against the model's contrast. {contrast_in_words(task.spec)}"
        caption += f" Score: {score_name(task, entry)}. {score_key(task, entry)}"
        return f"contrast: {formula_in_words(contrast)}", caption
    return score_name(task, entry), f"People's ratings against the model's scores. {score_key(task, entry)}"


def _against_ratings(task: Task, entry: ScoredRun, peers: Sequence[ScoredRun], correct: Sequence[bool]) -> Figure:
    metric, colouring = task.metrics[task.headline], _colouring(task)
    rows = _rated_rows(task, entry, correct, colouring)
    # Boxes would hide the conditions.
    as_boxes = len(rows) > (_MOST_COLOURED_POINTS if colouring else _MOST_POINTS)
    drawn = (_scores_drawn(_rated_rows(task, peer, correct, colouring), as_boxes) for peer in peers)
    scale = alt.Scale(domain=padded(score for scores in drawn for score in scores), nice=False, zero=False)
    title, caption = _what_is_plotted(task, entry)
    x = alt.X("score:Q", title=lines_of(title, length=46), scale=scale, axis=alt.Axis(tickCount=6))
    y = rating_axis("rating", RatingScale.of(task.spec))
    if as_boxes:
        caption += (
            f" The {len(rows):,} scores are grouped by rating. A box shows its group's median score and quartiles,"
            " and a line the 5th to the 95th percentile."
        )
        layers = _box_layers(rows, x, y)
    else:
        layers = [_points(rows, colouring).encode(x=x, y=y)]
        if right := [row for row in rows if row["correct"]]:
            caption += " The correct candidates have a ring."
            layers.append(plot(right).mark_point(color="black", size=110, strokeWidth=1.2).encode(x=x, y=y))
    # A raw correlation has the opposite sign to the one that this figure shows.
    stated = metric.scale is Scale.CORRELATION and not metric.spec.raw and not metric.is_baseline
    detail = f"{metric.name} {with_interval(entry.result.metrics[metric.name])}" if stated else ""
    chart = alt.LayerChart(layer=layers, title=heading(entry.label, detail), **_SIZE)
    return Figure("ratings", entry.label, caption, chart)


def _points(rows: list[ChartRow], colouring: Sequence[str]) -> alt.Chart:
    size = 40 if len(rows) <= _MOST_POINTS else 16
    points: alt.Chart = plot(rows).mark_point(color=MODEL, filled=True, opacity=0.6, size=size, aria=False)
    if colouring:
        conditions = list(dict.fromkeys(row["series"] for row in rows))
        points = points.encode(**series_encoding(conditions, drawable(", ".join(colouring))))
    return points


def _box_layers(rows: list[ChartRow], x: alt.X, y: alt.Y) -> list[alt.Chart]:
    boxes = plot(_boxes(rows)).encode(y=y)
    return [
        boxes.mark_rule(color=MODEL).encode(x="p5:Q", x2="p95:Q"),
        boxes.mark_rule(color=MODEL, strokeWidth=11).encode(x="p25:Q", x2="p75:Q"),
        boxes.mark_tick(color="black", orient="vertical", size=13, thickness=2, opacity=1).encode(x=x),
        boxes.mark_text(align="left", dx=6, fontSize=10, color="#57606a").encode(x=alt.value("width"), text="n:N"),
    ]


def _boxes(rows: list[ChartRow]) -> list[ChartRow]:
    rated, scores = (np.array([row[key] for row in rows]) for key in ("rating", "score"))
    edges = np.unique(rated)
    if len(edges) > _MOST_BOXES:
        edges = np.linspace(edges[0], edges[-1], _MOST_BOXES, endpoint=False).round(9)
    group = edges.searchsorted(rated, "right")
    boxes = []
    for members in (group == number for number in np.unique(group)):
        cuts = np.percentile(scores[members], [5, 25, 50, 75, 95]).tolist()
        box = dict(zip(("p5", "p25", "score", "p75", "p95"), cuts, strict=True))
        boxes.append(box | {"rating": float(rated[members].mean()), "n": f"n={members.sum()}"})
    return boxes


def _sorted_lines(
    contexts: Sequence[Sequence[int]], values: Sequence[float], correct: Sequence[bool], y: alt.Y, colour: str
) -> alt.LayerChart:
    lines, dots = [], []
    for context, members in enumerate(contexts):
        ordered = sorted((values[index] for index in members), reverse=True)
        lines += [{"context": context, "rank": rank, "value": value} for rank, value in enumerate(ordered, 1)]
        for value in (values[index] for index in members if correct[index]):
            # Among equals, the correct candidate is in the middle, not first.
            dots.append({"rank": ordered.index(value) + (ordered.count(value) + 1) / 2, "value": value})
    last = max(map(len, contexts))
    ranks = alt.Scale(domain=[1, last], nice=False, padding=8)
    ticks = list(range(1, last + 1, math.ceil(last / _MOST_RANKS_NAMED)))
    x = alt.X("rank:Q", title="rank in the context", scale=ranks, axis=alt.Axis(values=ticks, format="d"))
    layers = [plot(lines).mark_line(color=colour, opacity=0.55, strokeWidth=1.3).encode(x=x, y=y, detail="context:N")]
    if dots:
        layers.append(plot(dots).mark_circle(color="black", size=36, opacity=0.75).encode(x=x, y=y))
    return alt.LayerChart(layer=layers, **_SIZE)
