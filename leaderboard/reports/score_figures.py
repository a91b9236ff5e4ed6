"""Figures of the scores themselves: against people's ratings, and sorted within each context."""

from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt
import numpy as np

from rejoinder.tasks import Scale, ScoredTask, Task, shuffled

from .browser_data import score_name
from .figure_parts import MODEL, PEOPLE, Figure, heading, lines_of, on_one_scale, padded, plot
from .sections import ScoredRun, TaskSection, correct_candidates, ratings
from .wording import with_interval

_MOST_POINTS = 400
_MOST_BOXES = 10
_MOST_CONTEXTS = 20
_MOST_CANDIDATES = 30
_SIZE: dict[str, Any] = {"width": 290, "height": 220}


def score_figures(section: TaskSection, task: Task) -> Iterator[Figure]:
    headline = task.metrics[task.headline]
    if not isinstance(task.kind, ScoredTask) or not headline.indices:
        return
    correct = correct_candidates(task)
    if task.spec.ratings:
        for entry in section.entries:
            if _rated_rows(task, entry, correct):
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
        chart = _sorted_lines(chosen, ratings(task), correct, _rating_name(task), PEOPLE, [])
        yield Figure("sorted", "people", caption, chart.properties(title=heading("People")))
    for entry in section.entries:
        peers = [peer.scores(headline) for peer in on_one_scale(task, entry, section.entries)]
        chart = _sorted_lines(chosen, entry.scores(headline), correct, score_name(task, entry), MODEL, peers)
        yield Figure("sorted", entry.label, caption, chart.properties(title=heading(entry.label)))


def _rating_name(task: Task) -> str:
    return f"{task.spec.ratings.aggregate if task.spec.ratings else 'mean'} rating"


def _rated_rows(task: Task, entry: ScoredRun, correct: Sequence[bool]) -> list[dict[str, Any]]:
    rated = ratings(task)
    values = task.headline_for(entry.model).rated_values(entry.records)
    return [{"rating": rated[index], "score": value, "correct": correct[index]} for index, value in values.items()]


def _scores_drawn(rows: list[dict[str, Any]]) -> list[float]:
    if len(rows) <= _MOST_POINTS:
        return [row["score"] for row in rows]
    return [box[end] for box in _boxes(rows) for end in ("p5", "p95")]


def _against_ratings(task: Task, entry: ScoredRun, peers: Sequence[ScoredRun], correct: Sequence[bool]) -> Figure:
    metric = task.metrics[task.headline]
    rows = _rated_rows(task, entry, correct)
    domain = padded(score for peer in peers for score in _scores_drawn(_rated_rows(task, peer, correct)))
    title = score_name(task, entry)
    if metric.spec.contrast:
        title = f"{metric.spec.contrast}, in {title}"
    if task.spec.prompt:
        title = "the mean rating of the model's answer"
    scale = alt.Scale(domain=domain, nice=False, zero=False)
    x = alt.X("score:Q", title=lines_of(title, length=46), scale=scale, axis=alt.Axis(tickCount=6))
    y = alt.Y("rating:Q", title=_rating_name(task), scale=alt.Scale(zero=False, padding=12, nice=False))
    caption = "People's ratings against the model's scores, where higher is more expected."
    if metric.spec.contrast:
        caption = "People's ratings of each item against the contrast between its conditions' scores."
    if task.spec.prompt:
        caption = "People's ratings against those that the model gives when it is asked."
    if len(rows) <= _MOST_POINTS:
        if any(correct):
            caption += " Black diamonds are the correct candidates."
        wrong, right = ([row for row in rows if row["correct"] == flag] for flag in (False, True))
        layers = [plot(wrong).mark_circle(color=MODEL, opacity=0.55, size=40).encode(x=x, y=y)]
        if right:
            layers.append(plot(right).mark_point(color="black", shape="diamond", filled=True, size=70).encode(x=x, y=y))
    else:
        caption += (
            f" The {len(rows):,} scores are grouped by rating. A box shows its group's median score and quartiles,"
            " and a line the 5th to the 95th percentile."
        )
        boxes = plot(_boxes(rows)).encode(y=y)
        layers = [
            boxes.mark_rule(color=MODEL).encode(x="p5:Q", x2="p95:Q"),
            boxes.mark_rule(color=MODEL, strokeWidth=11).encode(x="p25:Q", x2="p75:Q"),
            boxes.mark_tick(color="black", orient="vertical", size=13, thickness=2, opacity=1).encode(x=x),
            boxes.mark_text(align="left", dx=6, fontSize=10, color="#57606a").encode(x=alt.value("width"), text="n:N"),
        ]
    # A raw correlation has the opposite sign to the one that this figure shows.
    stated = metric.scale is Scale.CORRELATION and not metric.spec.raw and not metric.is_baseline
    detail = f"{metric.name} {with_interval(entry.result.metrics[metric.name])}" if stated else ""
    chart = alt.LayerChart(layer=layers, title=heading(entry.label, detail), **_SIZE)
    return Figure("ratings", entry.label, caption, chart)


def _boxes(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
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
    contexts: Sequence[Sequence[int]],
    values: Sequence[float],
    correct: Sequence[bool],
    name: str,
    colour: str,
    peers: Sequence[Sequence[float]],
) -> alt.LayerChart:
    """The axis also has room for the `peers`, the values of the figures that are read beside this one."""
    lines, dots = [], []
    for context, members in enumerate(contexts):
        ordered = sorted((values[index] for index in members), reverse=True)
        lines += [{"context": context, "rank": rank, "value": value} for rank, value in enumerate(ordered, 1)]
        for value in (values[index] for index in members if correct[index]):
            # Among equals, the correct candidate is in the middle, not first.
            dots.append({"rank": ordered.index(value) + (ordered.count(value) + 1) / 2, "value": value})
    ranks = alt.Scale(domain=[1, max(map(len, contexts))], nice=False, padding=8)
    x = alt.X("rank:Q", title="rank in the context", scale=ranks, axis=alt.Axis(tickMinStep=1, format="d"))
    domain = padded(each[index] for each in (values, *peers) for members in contexts for index in members)
    y = alt.Y("value:Q", title=lines_of(name, length=36), scale=alt.Scale(domain=domain, nice=False, zero=False))
    layers = [plot(lines).mark_line(color=colour, opacity=0.55, strokeWidth=1.3).encode(x=x, y=y, detail="context:N")]
    if dots:
        layers.append(plot(dots).mark_circle(color="black", size=36, opacity=0.75).encode(x=x, y=y))
    return alt.LayerChart(layer=layers, **_SIZE)
