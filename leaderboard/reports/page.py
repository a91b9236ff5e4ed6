"""The report: one HTML file that needs nothing else."""

import base64
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rejoinder.tasks import atomic

from ..comparison.table import HEADERS, comparison_notes, comparison_rows
from ..comparison.two_runs import Comparison, compare
from ..pages import environment, interval, printable
from ..runs.files import Run
from ..runs.result import ResultError
from .browser_data import packed_items
from .sections import TaskSection, sections
from .wording import reference, run_labels

_TEMPLATES = Path(__file__).parent / "templates"


class Picture(NamedTuple):
    caption: str
    description: str
    url: str


def write_report(runs: Sequence[Run], out: Path, figures: Path | None = None) -> list[Path]:
    """Write the page and, into the folder `figures`, each figure as SVG and PNG. Returns the figures' files."""
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise ResultError(f"{out} is not a name for an HTML file. Give one such as report.html.")
    parts = sections(runs)
    if not parts:
        raise ResultError("These runs hold no task that their models could do, so there is nothing to report.")
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
    problems = list(dict.fromkeys(problem for section in parts for problem in section.problems))
    for problem in problems:
        warnings.warn(printable(problem), stacklevel=2)
    exported: list[Path] = []
    pages = environment(_TEMPLATES)
    pages.filters |= {"interval": interval, "reference": reference, "metric": dict.get}
    comparison = _comparison(runs, parts)
    page = pages.get_template("report.html").render(
        runs=dict(zip(run_labels(runs), runs, strict=True)),
        sections=parts,
        notes=list(dict.fromkeys(note for run in runs for note in run.result.notes)),
        problems=problems,
        pictures=[_pictures(section, figures, exported) for section in parts],
        packed=[section.task and packed_items(section, section.task) for section in parts],
        comparison=comparison and (HEADERS, comparison_rows(comparison), comparison_notes(comparison)),
    )
    with atomic(out) as draft:
        draft.write_text(page, encoding="utf-8", errors="backslashreplace")
    return exported


def _comparison(runs: Sequence[Run], parts: Sequence[TaskSection]) -> Comparison | None:
    share_a_task = any(section.task and len(section.entries) == 2 for section in parts)
    return compare(runs[0], runs[1]) if len(runs) == 2 and share_a_task else None


def _pictures(section: TaskSection, folder: Path | None, exported: list[Path]) -> list[Picture]:
    # Altair takes a second to import, which `compare` need not wait for.
    from ..charts import to_png, to_svg
    from .metric_figures import metric_figures
    from .score_figures import score_figures

    if not section.task:
        return []
    pictures = []
    for figure in (*metric_figures(section, section.task), *score_figures(section, section.task)):
        svg = to_svg(figure.chart).encode()
        description = ", ".join(filter(None, (section.title, figure.kind, figure.subject)))
        url = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        pictures.append(Picture(figure.caption, description, url))
        if folder:
            stem = _unused_stem(description, exported)
            for suffix, content in (("svg", svg), ("png", to_png(figure.chart))):
                exported.append(folder / f"{stem}.{suffix}")
                with atomic(exported[-1]) as draft:
                    draft.write_bytes(content)
    return pictures


def _unused_stem(description: str, exported: Sequence[Path]) -> str:
    plain = re.sub(r"\W+", "-", description.lower(), flags=re.ASCII).strip("-")[:180]
    taken = {path.stem for path in exported}
    stems = (plain if number == 1 else f"{plain}-{number}" for number in range(1, len(taken) + 2))
    return next(stem for stem in stems if stem not in taken)
