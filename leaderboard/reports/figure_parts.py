"""What all figures share. Each carries its task, its model and its key, so that it can stand alone in a paper."""

import json
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import altair as alt

from rejoinder.tasks import Ability, Task

from ..charts import PALETTE
from ..runs.description import caution_lines, flaws_of
from ..runs.result import Estimate
from .browser_data import score_name
from .rating_scale import RatingScale
from .sections import ScoredRun, TaskSection
from .wording import drawable

PEOPLE = PALETTE[0]
MODEL = PALETTE[1]
RUN_COLOURS = PALETTE[1:]
"""For figures in which blue stands for people."""
CHANCE = "#666666"
_SHAPES = ["circle", "square", "diamond", "triangle-up", "cross"]
_LINE_LENGTH = 66
_LONGEST_IN_A_COLUMN = 24
_MOST_ROOMY_TICKS = 4

ChartRow = dict[str, Any]


class Figure(NamedTuple):
    kind: str
    subject: str
    """Whose figure it is, where each run has its own."""
    caption: str
    chart: Any


def plot(rows: list[ChartRow]) -> alt.Chart:
    return alt.Chart({"values": rows})


def lines_of(*texts: str, length: int = _LINE_LENGTH, most: int = 12) -> list[str]:
    return [drawable(line) for text in texts for line in textwrap.wrap(text, length, max_lines=most, placeholder="…")]


def named_ticks(lines: Mapping[Any, Sequence[str]]) -> str:
    """A `labelExpr` that writes these lines at an axis's values."""
    return f"{json.dumps(list(lines.values()))}[indexof({json.dumps(list(lines))}, datum.value)]"


def rating_axis(field: str, scale: RatingScale) -> alt.Y:
    """The whole scale, so that a narrow range of ratings does not pass for a wide one."""
    axis = alt.Axis(tickCount=5)
    if scale.names:
        ticks = sorted({*scale.names, *(scale.ends or ())})
        labels = {tick: f"{tick:g}: {scale.names[tick]}" if tick in scale.names else f"{tick:g}" for tick in ticks}
        lines = {
            tick: lines_of(label, length=20, most=2 if len(ticks) > _MOST_ROOMY_TICKS else 3)
            for tick, label in labels.items()
        }
        axis = alt.Axis(values=ticks, labelExpr=named_ticks(lines), labelFontSize=11, labelOverlap="greedy")
    whole: dict[str, Any] = {"domain": padded(scale.ends)} if scale.ends else {"padding": 12}
    title = lines_of(scale.title, length=38)
    return alt.Y(f"{field}:Q", title=title, scale=alt.Scale(zero=False, nice=False, **whole), axis=axis)


def heading(title: str, *details: str) -> alt.TitleParams:
    return alt.TitleParams(lines_of(title, length=48), subtitle=lines_of(*details), frame="bounds", fontSize=13)


def standing_alone(section: TaskSection, figure: Figure) -> alt.VConcatChart:
    """With the task above it, and under it the key and whatever qualifies the scores."""
    entries = [entry for entry in section.entries if figure.subject in ("", entry.label)]
    notes = [figure.caption]
    if section.is_control:
        notes.append("This is a control: chance is unbiased, and higher is not better.")
    notes += caution_lines({entry.label: flaws_of(entry.result) for entry in entries})
    top = alt.TitleParams(lines_of(section.title, length=44), frame="bounds", offset=6)
    foot = alt.TitleParams(
        lines_of(" ".join(notes)), orient="bottom", frame="bounds", fontSize=11, fontWeight="normal", offset=12
    )
    titled = alt.VConcatChart(vconcat=[figure.chart], title=top)
    keyed = titled.resolve_scale(color="independent", shape="independent")
    return alt.VConcatChart(vconcat=[keyed], title=foot)


def with_ends(found: Estimate) -> ChartRow:
    low, high = found.ci or (None, None)
    return {"value": found.value, "low": low, "high": high}


def padded(numbers: Iterable[float | None]) -> list[float]:
    """A range with room at both ends, so that no mark or line hides on an axis."""
    known = [number for number in numbers if number is not None] or [0.0]
    margin = (max(known) - min(known)) / 20 or 0.5
    return [min(known) - margin, max(known) + margin]


def on_one_scale(task: Task, entry: ScoredRun, entries: Sequence[ScoredRun]) -> list[ScoredRun]:
    """The runs whose scores are in the same unit. A pair scorer's unit is its own."""
    if Ability.RESPONSE_TOKENS not in entry.model.gives:
        return [entry]
    return [other for other in entries if score_name(task, other) == score_name(task, entry)]


def score_key(task: Task, entry: ScoredRun) -> str:
    """Every figure keeps the sign of a run's own `score`."""
    is_in_nats = Ability.RESPONSE_TOKENS in entry.model.gives and not task.spec.prompt
    return "A higher score is more expected." + (" Logarithms are natural (nats)." if is_in_nats else "")


def series_encoding(names: Sequence[str], title: str | None, palette: Sequence[str] = PALETTE) -> dict[str, Any]:
    """For a field `series`. Shapes tell the series apart in grey print, and once the colours repeat."""
    legend = None
    if len(names) > 1:
        columns = 2 if max(map(len, names)) <= _LONGEST_IN_A_COLUMN else 1
        legend = alt.Legend(orient="bottom", columns=columns, labelLimit=400, titleLimit=340, symbolOpacity=1)
    shapes = [_SHAPES[number % len(_SHAPES)] for number in range(len(names))]
    colours = [palette[number % len(palette)] for number in range(len(names))]
    return {
        "color": alt.Color("series:N", title=title, legend=legend, scale=alt.Scale(domain=list(names), range=colours)),
        "shape": alt.Shape("series:N", title=title, legend=legend, scale=alt.Scale(domain=list(names), range=shapes)),
    }
