"""Altair charts as static pictures, in one style. Rendering needs no browser and no network."""

import base64
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import altair as alt

_ENGINE = Path(__file__).with_name("chart_engine.py")

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]

_TEXT = {"labelFontSize": 12, "titleFontSize": 13, "titleFontWeight": "normal"}
THEME: dict[str, Any] = {
    "background": "white",
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {**_TEXT, "gridColor": "#e8e8e8", "domainColor": "#888888", "tickColor": "#888888"},
    "legend": _TEXT,
    "header": _TEXT,
    "title": {"fontSize": 14, "anchor": "start"},
    "mark": {"color": PALETTE[0]},
    "range": {"category": PALETTE},
}


class Drawing(NamedTuple):
    svg: str
    """Its text is escaped, so it can go into a page as it is."""
    png: bytes
    """Empty unless it was asked for."""


class Drawings(NamedTuple):
    each: list[Drawing | None]
    """In the order of the charts, with None for one that failed."""
    problem: str | None
    """What to tell the user if any failed."""


def draw(charts: Sequence[alt.TopLevelMixin], *, with_png: bool = False) -> Drawings:
    """The engine runs in a process of its own, so its failure costs only pictures. Give it all charts in one call."""
    if not charts:
        return Drawings([], None)
    job = json.dumps({"specs": [_spec(chart) for chart in charts], "with_png": with_png})
    try:
        # -P keeps the modules beside the program from hiding those of Python and its libraries.
        engine = subprocess.run([sys.executable, "-P", _ENGINE], input=job.encode(), capture_output=True)
    except OSError as error:
        return Drawings([None] * len(charts), f"No chart was drawn, since the engine did not start: {error.strerror}.")
    # What follows the last line break is empty, or was cut off.
    answers = [json.loads(line) for line in engine.stdout.split(b"\n")[:-1] if line.startswith(b"{")]
    causes = [" ".join(answer["error"].split())[:300] for answer in answers if "error" in answer]
    if len(answers) < len(charts):
        causes.insert(0, _why_it_stopped(engine))
    each = [Drawing(answer["svg"], base64.b64decode(answer["png"])) if "svg" in answer else None for answer in answers]
    each += [None] * (len(charts) - len(answers))
    if not causes:
        return Drawings(each, None)
    return Drawings(each, f"{each.count(None)} of {len(charts)} charts could not be drawn. {causes[0]}")


def _why_it_stopped(engine: "subprocess.CompletedProcess[bytes]") -> str:
    lines = engine.stderr.decode(errors="replace").strip().splitlines()
    if lines and lines[0].startswith("Traceback"):
        return f"The chart engine, vl-convert, failed with {lines[-1]}."
    return (
        f"The chart engine, vl-convert, stopped with status {engine.returncode}. It reserves about 70 GB of address "
        "space, so if `ulimit -v` allows less, run this command again where there is no such limit."
    )


def _spec(chart: alt.TopLevelMixin) -> dict[str, Any]:
    # Vega-Lite checks the chart anyway, and Altair's own check takes longer than the drawing.
    spec = chart.to_dict(validate=False)
    return spec | {"config": THEME | spec.get("config", {})}
