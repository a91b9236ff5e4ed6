"""The report: one HTML file that needs nothing else."""

import base64
import re
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from ..comparison.table import comparison_notes, comparison_rows
from ..comparison.two_runs import Comparison, compare
from ..pages import environment, interval, printable
from ..runs.description import caution_lines
from ..runs.files import Run
from ..runs.outputs import check_output, inputs_of, write_outputs
from ..runs.result import ResultError
from .asking import asked_and_read
from .browser_data import packed_items
from .estimates import overall_rows
from .sections import TaskSection, sections
from .wording import listed, reference, run_labels
from .yardsticks import in_groups

_TEMPLATES = Path(__file__).parent / "templates"


class Picture(NamedTuple):
    kind: str
    description: str
    url: str


class Illustrations(NamedTuple):
    pictures: list[list[Picture]]
    """Those of each section."""
    files: dict[Path, bytes]
    problems: list[str]


def write_report(runs: Sequence[Run], out: Path, figures: Path | None = None) -> list[Path]:
    """Write the page and, into the folder `figures`, each figure as SVG and PNG. Returns the figures' files."""
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise ResultError(f"{out} is not a name for an HTML file. Give one such as report.html.")
    check_output(out, inputs_of(runs))
    parts = sections(runs)
    if not parts:
        raise ResultError("These runs hold no task that their models could do, so there is nothing to report.")
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
    drawn = _illustrations(parts, figures)
    problems = list(dict.fromkeys(problem for section in parts for problem in section.problems)) + drawn.problems
    for problem in problems:
        warnings.warn(printable(problem), stacklevel=2)
    pages = environment(_TEMPLATES)
    pages.filters |= {"interval": interval, "reference": reference, "metric": dict.get, "listed": listed}
    comparison = _comparison(runs, parts)
    labelled = dict(zip(run_labels(runs), runs, strict=True))
    page = pages.get_template("report.html").render(
        runs=labelled,
        sections=parts,
        overall=overall_rows(parts),
        asking=list(asked_and_read(parts)),
        notes=list(dict.fromkeys(note for run in runs for note in run.result.notes)),
        problems=problems,
        cautions=caution_lines({label: run.description.cautions for label, run in labelled.items()}),
        pictures=drawn.pictures,
        in_groups=in_groups,
        addresses=_addresses(parts),
        packed=[_packed(section) for section in parts],
        comparison=comparison and (comparison_rows(comparison), comparison_notes(comparison)),
    )
    write_outputs({out: page.encode(errors="backslashreplace"), **drawn.files})
    return list(drawn.files)


def _addresses(parts: Sequence[TaskSection]) -> list[str]:
    """What the page's address calls each section: its task's name, with a number if an earlier one has that too."""
    names = [section.name for section in parts]
    earlier = [names[:number].count(name) for number, name in enumerate(names)]
    return [f"{name}*{count + 1}" if count else name for name, count in zip(names, earlier, strict=True)]


def _packed(section: TaskSection) -> str | None:
    return packed_items(section, section.task) if section.task else None


def _comparison(runs: Sequence[Run], parts: Sequence[TaskSection]) -> Comparison | None:
    share_a_task = any(section.task and len(section.entries) == 2 for section in parts)
    return compare(runs[0], runs[1]) if len(runs) == 2 and share_a_task else None


def _illustrations(parts: Sequence[TaskSection], folder: Path | None) -> Illustrations:
    # Altair takes a second to import, which `compare` need not wait for.
    from ..charts import draw
    from .breakdown_figures import breakdown_figures
    from .condition_figures import condition_figures
    from .figure_parts import standing_alone
    from .metric_figures import metric_figures
    from .score_figures import score_figures

    wanted = [
        (number, figure)
        for number, section in enumerate(parts)
        if section.task
        for figures_of in (metric_figures, breakdown_figures, condition_figures, score_figures)
        for figure in figures_of(section, section.task)
    ]
    charts = [standing_alone(parts[number], figure) for number, figure in wanted]
    drawings, problem = draw(charts, with_png=folder is not None)
    made = Illustrations([[] for _ in parts], {}, [])
    if problem:
        made.problems.append(f"The report has its tables and items, but lacks figures. {problem}")
    for (number, figure), drawing in zip(wanted, drawings, strict=True):
        if drawing is None:
            continue
        svg = drawing.svg.encode()
        description = ", ".join(filter(None, (parts[number].title, figure.kind, figure.subject)))
        url = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        made.pictures[number].append(Picture(figure.kind, f"{description}. {figure.caption}", url))
        if folder:
            stem = _unused_stem(description, made.files)
            made.files.update({folder / f"{stem}.svg": svg, folder / f"{stem}.png": drawing.png})
    return made


def _unused_stem(description: str, exported: Collection[Path]) -> str:
    plain = re.sub(r"\W+", "-", description.lower(), flags=re.ASCII).strip("-")[:180]
    taken = {path.stem for path in exported}
    stems = (plain if number == 1 else f"{plain}-{number}" for number in range(1, len(taken) + 2))
    return next(stem for stem in stems if stem not in taken)
