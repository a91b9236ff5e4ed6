"""Altair charts as static pictures, in one style. Rendering needs no browser and no network."""

from typing import Any

import altair as alt
import vl_convert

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


def to_svg(chart: alt.TopLevelMixin) -> str:
    """Text in the chart is escaped, so the picture can go into a page as it is."""
    return vl_convert.vegalite_to_svg(_spec(chart), allowed_base_urls=[])


def to_png(chart: alt.TopLevelMixin, scale: float = 2) -> bytes:
    return vl_convert.vegalite_to_png(_spec(chart), scale=scale, allowed_base_urls=[])


def _spec(chart: alt.TopLevelMixin) -> dict[str, Any]:
    # Vega-Lite checks the chart anyway, and Altair's own check takes longer than the drawing.
    spec = chart.to_dict(validate=False)
    return spec | {"config": THEME | spec.get("config", {})}
