"""The plots across models: each ranking's score against size, and Wallbridge et al.'s Figure 3."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from textwrap import wrap
from typing import Any, NamedTuple

import altair as alt
from markupsafe import Markup
from scipy.stats import spearmanr

from rejoinder.tasks import MODEL_KINDS

from ..board.cells import TRAINED, BoardCell, headline_cell
from ..board.ranking import Standings
from ..board.verification import Verified
from ..charts import PALETTE, draw
from . import wording
from .rankings import RankingView

_WIDTH, _HEIGHT = 330, 280
_CORNERS = ((10, -9), (-10, -9), (10, 10), (-10, 10))
_SHAPES = ("circle", "square", "cross", "triangle-up", "triangle-down", "triangle-left", "diamond", "triangle-right")
_MOST_LABELLED = 20
_FEWEST_FOR_P = 10
_LONGEST_LINE = 58
# As `wording.size` has it. Vega's own format writes G for a billion.
_SIZE_LABEL = "replace(format(datum.value, '~s'), 'G', 'B')"


class Point(NamedTuple):
    entry: Verified
    x: BoardCell
    y: BoardCell

    @property
    def mark(self) -> str:
        return TRAINED if self.x.trained or self.y.trained else ""


class Correlation(NamedTuple):
    rho: float
    p: float | None
    """None for so few models that the t approximation misleads."""


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    x_title: str
    y_title: str
    points: list[Point]
    x_chance: float | None
    """None for the axis of size, which is logarithmic."""

    @property
    def path(self) -> str:
        return f"figures/{self.name}.svg"

    @property
    def is_labelled(self) -> bool:
        return len(self.points) <= _MOST_LABELLED

    @property
    def key(self) -> str:
        intervals = "Grey lines are 95% intervals. " if self.is_labelled else ""
        trained = f" {TRAINED} Trained on a task's corpus." if any(point.mark for point in self.points) else ""
        return f"Each mark is a model. {intervals}Dashed is chance.{trained if self.is_labelled else ''}"

    @property
    def correlation(self) -> Correlation | None:
        xs, ys = [point.x.value for point in self.points], [point.y.value for point in self.points]
        if len(xs) < 3 or len(set(xs)) < 2 or len(set(ys)) < 2:
            return None
        rho, p = map(float, spearmanr(xs, ys))
        return Correlation(rho, p if len(xs) >= _FEWEST_FOR_P else None)


class Pictures(NamedTuple):
    inline: Markup
    alone: str
    """With its title and its key, as a file to download."""


def size_plot(ranking: RankingView, entries: Mapping[str, Verified]) -> Plot | None:
    """Of the ranked models whose size is known, if there are two."""
    points = []
    for slug in ranking.overall:
        entry = entries[slug]
        if entry.result.model.parameters:
            score = ranking.overall_cell(entry)
            points.append(Point(entry, BoardCell("", entry.result.model.parameters), score))
    if len(points) < 2:
        return None
    name = f"{wording.stem(ranking.edition)}-size".removeprefix("overall-")
    title = f"{ranking.title}: score against size"
    return Plot(name, title, "Parameters (log scale)", "Overall score (0 is chance, 1 the maximum)", points, None)


def selection_plot(board: Standings) -> Plot | None:
    selection, agreement = board.tasks.get("response_selection"), board.tasks.get("turn_plausibility")
    if not (selection and agreement and wording.is_builtin(selection) and wording.is_builtin(agreement)):
        return None
    points = [Point(entry, headline_cell(entry, selection), headline_cell(entry, agreement)) for entry in board.entries]
    points = [point for point in points if None not in (point.x.value, point.y.value)]
    if not points:
        return None
    return Plot(
        name="selection",
        title="Picking the real turn, and agreeing with people",
        x_title="Response selection (share of contexts right)",
        y_title="Turn plausibility (correlation with people)",
        points=points,
        x_chance=selection.spec.metrics[selection.headline].chance,
    )


def draw_plots(plots: Sequence[Plot]) -> dict[str, Pictures]:
    """By name. A plot that could not be drawn is left out, with a warning."""
    charts: list[alt.TopLevelMixin] = []
    for plot in plots:
        chart = _chart(plot)
        charts += [chart, _standing_alone(plot, chart)]
    drawings, problem = draw(charts)
    if problem:
        warnings.warn(f"The site has its tables, but no plot where one failed. {problem}", stacklevel=2)
    pictures = {}
    for plot, inline, alone in zip(plots, drawings[::2], drawings[1::2], strict=True):
        if inline and alone:
            pictures[plot.name] = Pictures(Markup(inline.svg), alone.svg)
    return pictures


def _standing_alone(plot: Plot, chart: alt.LayerChart) -> alt.VConcatChart:
    lines = wrap(f"{plot.key} From a Rejoinder leaderboard.", _LONGEST_LINE)
    if plot.is_labelled:
        named = zip(ascii_uppercase, plot.points, strict=False)
        lines += [f"{letter}: {point.entry.name}{point.mark}" for letter, point in named]
    key = alt.Title(lines, orient="bottom", fontSize=12, fontWeight="normal", offset=12)
    # A shared legend would stand above the title.
    own_legend = alt.Resolve(scale={"color": "independent", "shape": "independent"})
    return alt.VConcatChart(vconcat=[chart.properties(title=plot.title)], title=key, resolve=own_legend)


def _chart(plot: Plot) -> alt.LayerChart:
    rows = [_row(point) for point in plot.points]
    if plot.x_chance is None:
        x_scale, x_axis = alt.Scale(type="log", nice=False, padding=24), _size_axis(rows)
    else:
        x_scale, x_axis = alt.Scale(zero=False, nice=False, padding=16), alt.Axis(tickCount=6)

    def across(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title=plot.x_title, scale=x_scale, axis=x_axis)

    def up(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title=plot.y_title, scale=alt.Scale(zero=False, nice=False, padding=16))

    if plot.is_labelled:
        _place_labels(rows, is_logarithmic=plot.x_chance is None)
    base = alt.Chart({"values": rows})
    chance = alt.Chart({"values": [{"x": plot.x_chance, "y": 0}]}).mark_rule(strokeDash=[4, 3], color="#57606a")
    layers = [chance.encode(up("y"))]
    if plot.x_chance is not None:
        layers.append(chance.encode(across("x")))
    if plot.is_labelled:
        bars = base.mark_rule(color="#b4bcc5", aria=False)
        layers += [bars.encode(across("x0"), up("y"), x2="x1:Q"), bars.encode(across("x"), up("y0"), y2="y1:Q")]
    dots = base.mark_point(filled=True, size=80 if plot.is_labelled else 25, opacity=0.9, aria=False)
    layers.append(dots.encode(across("x"), up("y"), *_by_kind(plot)))
    if plot.is_labelled:
        offsets: dict[str, Any] = {"dx": alt.ExprRef("datum.dx"), "dy": alt.ExprRef("datum.dy")}
        letters = base.mark_text(fontSize=12, color="black", aria=False, **offsets)
        layers.append(letters.encode(across("x"), up("y"), text="label:N"))
    return alt.LayerChart(layer=layers, width=_WIDTH, height=_HEIGHT)


def _row(point: Point) -> dict[str, Any]:
    row: dict[str, Any] = {"kind": wording.words(point.entry.result.model.kind)}
    for axis, cell in (("x", point.x), ("y", point.y)):
        low, high = cell.ci or (cell.value, cell.value)
        row |= {axis: cell.value, f"{axis}0": low, f"{axis}1": high}
    return row


def _size_axis(rows: Sequence[Mapping[str, Any]]) -> alt.Axis:
    decades = math.log10(max(row["x"] for row in rows) / min(row["x"] for row in rows))
    steps = (1, 1.5, 2, 3, 5, 7) if decades < 1 else (1, 3)
    ticks = [step * 10**power for power in range(14) for step in steps]
    if decades < 0.4:
        ticks = sorted({float(f"{row['x']:.3g}") for row in rows})
    return alt.Axis(values=ticks, labelExpr=_SIZE_LABEL, labelOverlap="greedy", labelSeparation=6)


def _by_kind(plot: Plot) -> tuple[alt.Color, alt.Shape]:
    """A kind of model looks the same in every plot."""
    present = {point.entry.result.model.kind for point in plot.points}
    # Once the colours are used up, they come again with other shapes.
    looks = [
        (kind, PALETTE[number % len(PALETTE)], _SHAPES[(number + number // len(PALETTE)) % len(_SHAPES)])
        for number, kind in enumerate(MODEL_KINDS)
        if kind in present
    ]
    kinds = [wording.words(kind) for kind, _, _ in looks]
    # A browser's font can be wider than the one that the legend was laid out in.
    legend = alt.Legend(title=None, orient="top", columns=3, columnPadding=24, symbolOpacity=1)
    colours = alt.Scale(domain=kinds, range=[colour for _, colour, _ in looks])
    shapes = alt.Scale(domain=kinds, range=[shape for _, _, shape in looks])
    return alt.Color("kind:N", legend=legend, scale=colours), alt.Shape("kind:N", legend=legend, scale=shapes)


def _place_labels(rows: list[dict[str, Any]], *, is_logarithmic: bool) -> None:
    """Each goes to the corner of its dot that is farthest from the other dots and labels."""
    xs = [math.log(row["x"]) if is_logarithmic else row["x"] for row in rows]
    width = (max(xs) - min(xs)) or 1
    height = (max(row["y1"] for row in rows) - min(0, *(row["y0"] for row in rows))) or 1
    taken = [(x / width * _WIDTH, -row["y"] / height * _HEIGHT) for x, row in zip(xs, rows, strict=True)]
    for index, row in enumerate(rows):
        (x, y), others = taken[index], taken[:index] + taken[index + 1 :]
        room = [min((math.dist((x + dx, y + dy), other) for other in others), default=0) for dx, dy in _CORNERS]
        row["dx"], row["dy"] = _CORNERS[room.index(max(room))]
        row["label"] = ascii_uppercase[index]
        taken.append((x + row["dx"], y + row["dy"]))
