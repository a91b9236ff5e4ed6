"""What all figures share. Each carries its task, its model and its key, so that it can stand alone in a paper."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import altair as alt

from rejoinder.tasks import Ability, Task

from ..charts import PALETTE
from ..runs.description import caution_lines, flaws_of
from ..runs.result import Estimate
from .browser_data import score_name
from .sections import ScoredRun, TaskSection
from .wording import drawable

PEOPLE = PALETTE[0]
MODEL = PALETTE[1]
CHANCE = "#666666"
_SHAPES = ["circle", "square", "diamond", "triangle-up", "cross"]
_LINE_LENGTH = 66

ChartRow = dict[str, Any]


class Figure(NamedTuple):
    kind: str
    subject: str
    """Whose figure it is, where each run has its own."""
    caption: str
    chart: Any


def plot(rows: list[ChartRow]) -> alt.Chart:
    return alt.Chart({"values": rows})


def lines_of(*texts: str, length: int = _LINE_LENGTH) -> list[str]:
    return [drawable(line) for text in texts for line in textwrap.wrap(text, length, max_lines=12)]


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


def series_encoding(names: Sequence[str], title: str | None) -> dict[str, Any]:
    """For a field `series`. Shapes tell the series apart in grey print, and once the colours repeat."""
    legend = None
    if len(names) > 1:
        legend = alt.Legend(orient="bottom", columns=2, labelLimit=300, titleLimit=340, symbolOpacity=1)
    shapes = [_SHAPES[number % len(_SHAPES)] for number in range(len(names))]
    colours = [PALETTE[number % len(PALETTE)] for number in range(len(names))]
    return {
        "color": alt.Color("series:N", title=title, legend=legend, scale=alt.Scale(domain=list(names), range=colours)),
        "shape": alt.Shape("series:N", title=title, legend=legend, scale=alt.Scale(domain=list(names), range=shapes)),
    }
