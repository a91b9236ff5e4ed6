"""What the site and the reports share: templates that escape whatever they are given, and a stylesheet."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

BASE_CSS = """\
:root { --ink: #1b1f24; --muted: #57606a; --line: #d8dee4; --shade: #f4f6f8; --accent: #0062a0; --warn: #9a3f00; }
*, *::before, *::after { box-sizing: border-box; }
body { max-width: 76rem; margin: 0 auto; padding: 1rem 1rem 3rem; color: var(--ink); background: white;
  font: 1rem/1.5 system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; overflow-wrap: break-word; }
h1, h2, h3 { margin: 1.6em 0 0.5em; line-height: 1.2; }
h1 { margin-top: 0.6em; font-size: 1.75rem; }
h2 { font-size: 1.3rem; }
p, ul, dl { max-width: 50rem; }
a { color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
[hidden] { display: none !important; }
button, input, select { font: inherit; }
pre { padding: 0.75rem 1rem; background: var(--shade); white-space: pre-wrap; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.4rem 0.6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
thead th { border-bottom: 2px solid var(--ink); vertical-align: bottom; }
figure { margin: 1rem 0; }
figure svg, figure img { max-width: 100%; height: auto; }
figcaption, .muted { color: var(--muted); }
figcaption { max-width: 50rem; }
.number { text-align: right; white-space: nowrap; }
.scroll { position: relative; max-width: 100%; overflow-x: auto; }
.warning { color: var(--warn); }
"""


def environment(templates: Path) -> Environment:
    """Templates get `base_css`, and a few filters. A misspelt name is an error, not an empty cell."""
    pages = Environment(
        loader=FileSystemLoader(templates),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    pages.globals["base_css"] = Markup(BASE_CSS)
    pages.filters |= {"counted": counted, "figure": figure, "p_in_words": p_in_words, "printable": printable}
    return pages


def figure(value: float | None, decimals: int = 3) -> str:
    return "undefined" if value is None else f"{value:z.{decimals}f}"


def interval(ci: tuple[float, float] | None) -> str:
    return f"[{figure(ci[0])}, {figure(ci[1])}]" if ci else ""


def p_figure(p: float | None) -> str:
    if p is None:
        return "-"
    if p < 0.001:
        return "<0.001"
    # Rounding must not carry a significant p up to 0.050.
    return "<0.050" if 0.0495 <= p < 0.05 else f"{p:.3f}"


def p_in_words(p: float) -> str:
    text = p_figure(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def counted(number: int, singular: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {singular}"
    return f"{number:,} {plural or singular + 's'}"


def printable(text: object) -> str:
    """Control characters are spelt out: they would steer a terminal or a CI log, and are illegal in SVG."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in str(text))
