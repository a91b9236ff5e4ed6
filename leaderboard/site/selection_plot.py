"""Response selection against agreement with people, across models: Wallbridge et al.'s Figure 3."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import altair as alt
from markupsafe import Markup
from scipy.stats import spearmanr

from ..board.cells import BoardCell, headline_cell
from ..board.ranking import Standings
from ..board.verification import Verified
from ..charts import draw

_WIDTH, _HEIGHT = 400, 340
_CORNERS = ((10, -9), (-10, -9), (10, 10), (-10, 10))
_MOST_LABELLED = 20
_FEWEST_FOR_P = 10


class Point(NamedTuple):
    entry: Verified
    selection: BoardCell
    agreement: BoardCell


class Plot(NamedTuple):
    svg: Markup
    points: list[Point]
    labelled: bool
    rho: float | None
    p: float | None
    """None for so few models that the t approximation misleads."""


def selection_plot(board: Standings) -> Plot | None:
    selection = board.tasks.get("response_selection")
    agreement = board.tasks.get("turn_plausibility")
    if selection is None or agreement is None:
        return None
    points = [Point(entry, headline_cell(entry, selection), headline_cell(entry, agreement)) for entry in board.entries]
    points = [point for point in points if None not in (point.selection.value, point.agreement.value)]
    if not points:
        return None
    xs, ys = [point.selection.value for point in points], [point.agreement.value for point in points]
    rho = p = None
    if len(points) > 2 and len(set(xs)) > 1 and len(set(ys)) > 1:
        rho, p = map(float, spearmanr(xs, ys))
    labelled = len(points) <= _MOST_LABELLED
    if len(points) < _FEWEST_FOR_P:
        p = None
    (drawing,), problem = draw([_chart(points, labelled)])
    if drawing is None:
        warnings.warn(f"The site has its tables, but no plot. {problem}", stacklevel=2)
        return Plot(Markup('<p class="warning">The plot could not be drawn.</p>'), points, False, rho, p)
    return Plot(Markup(drawing.svg), points, labelled, rho, p)


def _chart(points: Sequence[Point], labelled: bool) -> alt.TopLevelMixin:
    rows: list[dict[str, Any]] = []
    for number, (entry, x, y) in enumerate(points, 1):
        row = {
            "label": chr(ord("A") + number - 1) if labelled else "",
            "kind": entry.result.model.kind.replace("_", " "),
        }
        ends = dict(zip(("x0", "x1", "y0", "y1"), (*(x.ci or [x.value] * 2), *(y.ci or [y.value] * 2)), strict=True))
        rows.append(row | ends | {"x": x.value, "y": y.value})
    if labelled:
        _place_labels(rows)

    def across(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title="Response selection (R10@1)", scale=alt.Scale(zero=False, padding=12))

    def up(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title="Agreement with people (alignment)", scale=alt.Scale(zero=False, padding=12))

    base = alt.Chart({"values": rows})
    legend = alt.Legend(title=None, orient="top", columns=3, symbolOpacity=1)
    color, shape = alt.Color("kind:N", legend=legend), alt.Shape("kind:N", legend=legend)
    dots = base.mark_point(filled=True, size=80 if labelled else 25, opacity=0.9, aria=False)
    layers = [dots.encode(across("x"), up("y"), color, shape)]
    if labelled:
        bars = base.mark_rule(color="#c4cad1", aria=False)
        letters = base.mark_text(
            dx=alt.ExprRef("datum.dx"), dy=alt.ExprRef("datum.dy"), fontSize=12, color="black", aria=False
        )
        layers = [
            bars.encode(across("x0"), up("y"), x2="x1:Q"),
            bars.encode(across("x"), up("y0"), y2="y1:Q"),
            *layers,
            letters.encode(across("x"), up("y"), text="label:N"),
        ]
    return alt.LayerChart(layer=layers, width=_WIDTH, height=_HEIGHT)


def _place_labels(rows: list[dict[str, Any]]) -> None:
    """Each goes to the corner of its dot that is farthest from the other dots and labels."""
    width, height = ((max(r[f"{axis}1"] for r in rows) - min(r[f"{axis}0"] for r in rows)) or 1 for axis in "xy")
    taken = [(row["x"] / width * _WIDTH, -row["y"] / height * _HEIGHT) for row in rows]
    for index, row in enumerate(rows):
        (x, y), others = taken[index], taken[:index] + taken[index + 1 :]
        room = [min((math.dist((x + dx, y + dy), other) for other in others), default=0) for dx, dy in _CORNERS]
        row["dx"], row["dy"] = _CORNERS[room.index(max(room))]
        taken.append((x + row["dx"], y + row["dy"]))
