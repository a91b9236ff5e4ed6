"""A program that draws Vega-Lite charts. `charts.py` starts it, since the engine can abort the process it runs in.

It reads the charts as JSON, and prints a line of JSON for each as soon as that is drawn.
"""

import base64
import json
import sys
from typing import Any, NamedTuple
from xml.etree import ElementTree

import vl_convert

_SVG = "http://www.w3.org/2000/svg"


class _Line(NamedTuple):
    """Its fields are named as a Vega text mark's."""

    text: str
    font: str
    fontSize: float
    fontWeight: str


def _drawn(spec: dict[str, Any], with_png: bool, widths: dict[_Line, float]) -> dict[str, str]:
    try:
        svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
        png = vl_convert.svg_to_png(svg, scale=2) if with_png else b""
        return {"svg": _for_any_font(svg, widths), "png": base64.b64encode(png).decode()}
    except (ValueError, ElementTree.ParseError) as error:
        return {"error": str(error)}


def _for_any_font(svg: str, widths: dict[_Line, float]) -> str:
    """Each line of text states the width that it was laid out in, and a reader's font is fitted to that."""
    root = ElementTree.fromstring(svg)
    for parent in list(root.iter()):
        parent[:] = [part for child in parent for part in _line_by_line(child)]
    lines = {text: _line_of(text) for text in root.iter(f"{{{_SVG}}}text") if (text.text or "").strip()}
    widths.update(_measured(list(set(lines.values()) - set(widths))))
    for text, line in lines.items():
        text.attrib.update(textLength=f"{widths[line]:.1f}", lengthAdjust="spacingAndGlyphs")
    return ElementTree.tostring(root, encoding="unicode")


def _line_by_line(element: ElementTree.Element) -> list[ElementTree.Element]:
    """Vega writes several lines as the parts of one text, and not every viewer lets a part state its width."""
    if element.tag != f"{{{_SVG}}}text" or len(element) == 0:
        return [element]
    lines, down = [], 0.0
    for part in element:
        down += float(part.get("dy", 0))
        line = ElementTree.Element(element.tag, element.attrib, y=f"{down:g}")
        line.text = part.text
        lines.append(line)
    return lines


def _line_of(text: ElementTree.Element) -> _Line:
    size = float(text.attrib["font-size"].removesuffix("px"))
    return _Line(text.text or "", text.attrib["font-family"], size, text.get("font-weight", "normal"))


def _measured(lines: list[_Line]) -> dict[_Line, float]:
    """By the measure that laid the chart out: Vega draws a box as wide as each line."""
    if not lines:
        return {}
    texts = {name: {"field": name} for name in _Line._fields}
    boxes = {"width": {"signal": "datum.bounds.x2 - datum.bounds.x1"}}
    spec = {
        "data": [{"name": "lines", "values": [line._asdict() for line in lines]}],
        "marks": [
            {"type": "text", "name": "texts", "from": {"data": "lines"}, "encode": {"enter": texts}},
            {"type": "rect", "from": {"data": "texts"}, "encode": {"enter": boxes}},
        ],
    }
    _, drawn_boxes = vl_convert.vega_to_scenegraph(spec, allowed_base_urls=[])["scenegraph"]["items"][0]["items"]
    return {line: box["width"] for line, box in zip(lines, drawn_boxes["items"], strict=True)}


if __name__ == "__main__":
    ElementTree.register_namespace("", _SVG)
    job = json.load(sys.stdin)
    known_widths: dict[_Line, float] = {}
    for spec in job["specs"]:
        print(json.dumps(_drawn(spec, job["with_png"], known_widths)), flush=True)
