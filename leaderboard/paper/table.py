"""A table of results, with a column for each run or mean of runs. Whatever qualifies a figure is marked beside it."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

from ..pages import figure, interval, p_in_words, printable
from ..reports.sections import sections
from ..runs.description import cautions_of_estimate
from ..runs.files import Run
from ..runs.labels import labels_of, model_name
from ..runs.result import Estimate, MetricResult, ResultError
from ..typeset import TableCell, TextTable, as_latex, as_markdown
from .columns import Column
from .lines import WHOLE, ResultLine, result_lines

_MEAN_SCORE = (
    "The headline compares these groups with each other, so each has its mean score instead, without empty regions."
)
_CEILING = "The noise ceiling: the square root of the raters' split-half reliability."
_OF_A_MEAN = (
    "Beside a mean of runs, parentheses hold the standard deviation between them. Its interval covers the choice of "
    "items for these very runs, and not what other seeds would give."
)


def results_table(
    runs: Sequence[Run],
    columns: Sequence[Column],
    by: Sequence[str],
    style: Literal["markdown", "latex"],
    *,
    transposed: bool,
) -> str:
    lines = _lines(runs, by)
    # One task's name and metric would only be repeated on every line of its breakdown.
    is_one_metric = bool(by) and len({(line.title, line.metric) for line in lines}) == 1
    rows = [_row(line, columns) for line in lines]
    headers = [*map(TableCell, ("Task", "Metric", ", ".join(by), "n", "Chance", "People"))]
    headers += [TableCell(column.name, _column_caveats(column)) for column in columns]
    labels = [2] if is_one_metric else [0, 1, 2] if by else [0, 1]
    beside = [place for place in (3, 4, 5) if any(row[place].text for row in rows)]
    figures = list(range(6, len(headers)))
    notes = _notes(lines, columns)
    if any(row[place].text == "n/a" for row in rows for place in figures):
        notes.append("n/a: not applicable to this kind of model.")
    if is_one_metric:
        notes.insert(0, f"{lines[0].title}, {lines[0].metric}: {lines[0].sections[0].meaning(lines[0].metric)}")
    if transposed:
        heads = [TableCell("Model"), *(_joined([row[place] for place in labels]) for row in rows)]
        table = TextTable(
            heads, [[headers[place], *(row[place] for row in rows)] for place in figures + beside], notes, 1
        )
    else:
        kept = labels + beside + figures
        heads, *cells = ([row[place] for place in kept] for row in (headers, *rows))
        table = TextTable(heads, cells, notes, len(labels))
    return as_latex(table) if style == "latex" else as_markdown(table)


def table_rows(runs: Sequence[Run], columns: Sequence[Column], by: Sequence[str]) -> list[dict[str, Any]]:
    """The same figures unrounded, with a row for each line and column."""
    rows = []
    for line in _lines(runs, by):
        for column in columns:
            found = line.mean_of(column.runs)
            if found is None:
                continue
            results = [run.result for run in column.runs.values()]
            row: dict[str, Any] = {
                "run": column.name,
                "model": " ".join(result.model.id for result in results),
                "checkpoint": " ".join(result.model.checkpoint or "" for result in results).strip(),
                "task": line.sections[0].name if line.metric else line.title,
                "metric": line.metric,
            }
            if by:
                row |= {"by": None if line.group is None else ", ".join(by), "group": line.group}
            low, high = found.ci or (None, None)
            row |= {"value": found.value, "low": low, "high": high, "p": found.p, "n": found.n if line.metric else None}
            if _has_means(columns):
                row |= {"runs": len(results), "sd": line.spread_of(column.runs)}
            caveats = [*_caveats(line, column, found), *_column_caveats(column)]
            caveats += [f"People: {_CEILING}"] if line.human_is_ceiling else []
            caveats += [_MEAN_SCORE] if line.is_mean_score else []
            is_partial = any(section.entries[0].result.partial for section in line.sections)
            row |= {"chance": line.chance, "people": line.human, "partial": is_partial, "notes": " ".join(caveats)}
            rows.append(row)
    return rows


def _lines(runs: Sequence[Run], by: Sequence[str]) -> list[ResultLine]:
    parts = sections(runs, with_tokens=False)
    if not parts:
        raise ResultError("These runs hold no task that their models could do, so there is nothing to tabulate.")
    for section in parts:
        if section.task is None:
            warnings.warn(printable(f"{section.name} has its stored figures. {section.why_not_loaded}"), stacklevel=2)
    return result_lines(parts, by)


def _row(line: ResultLine, columns: Sequence[Column]) -> list[TableCell]:
    sizes = dict.fromkeys(f"{found.n:,}" for found in line.by_run.values() if line.metric)
    group = WHOLE if line.group is None else line.group or "(empty)"
    metric = TableCell(line.metric, (_MEAN_SCORE,) if line.is_mean_score else ())
    row = [TableCell(line.title), metric, TableCell(group), TableCell(" / ".join(sizes))]
    # Words such as "above chance" are a prediction, which a column of figures would pass off as a measurement.
    chance, people = (figure(value) if isinstance(value, float) else "" for value in (line.chance, line.human))
    row += [TableCell(chance), TableCell(people, (_CEILING,) if people and line.human_is_ceiling else ())]
    return row + [_cell(line, column) for column in columns]


def _cell(line: ResultLine, column: Column) -> TableCell:
    found = line.mean_of(column.runs)
    if found is None:
        return TableCell(_why_absent(line, column))
    spread = line.spread_of(column.runs)
    parts = [figure(found.value), "" if spread is None else f"({figure(spread)})", interval(found.ci)]
    p = f", {p_in_words(found.p)}" if found.p is not None and _is_an_effect(line) else ""
    return TableCell(" ".join(filter(None, parts)) + p, _caveats(line, column, found))


def _why_absent(line: ResultLine, column: Column) -> str:
    if line.by_run.keys() & column.runs.keys():
        return "not in every run"
    if not line.metric:
        return ""
    (section,), (label, run) = line.sections, next(iter(column.runs.items()))
    entry = section.entry(label)
    if entry:
        # A run may be older than a baseline that its model can have.
        return "n/a" if section.task and line.metric not in section.task.metrics_for(entry.model) else "not run"
    if section.name in run.result.not_applicable:
        return "n/a"
    return "other items" if section.name in run.result.tasks else "not run"


def _is_an_effect(line: ResultLine) -> bool:
    spec = line.sections[0].spec
    return bool(spec and line.metric in spec.metrics and spec.metrics[line.metric].kind in ("mean", "contrast"))


def _has_means(columns: Sequence[Column]) -> bool:
    return any(len(column.runs) > 1 for column in columns)


def _joined(cells: Sequence[TableCell]) -> TableCell:
    return TableCell(", ".join(cell.text for cell in cells if cell.text), sum((cell.caveats for cell in cells), ()))


def _caveats(line: ResultLine, column: Column, found: Estimate) -> tuple[str, ...]:
    entries = [entry for section in line.sections for entry in section.entries if entry.label in column.runs]
    cautions = [caution for entry in entries for caution in entry.cautions] + cautions_of_estimate(found)
    return tuple(dict.fromkeys(f"{caution.brief}." for caution in cautions))


def _column_caveats(column: Column) -> tuple[str, ...]:
    runs = list(column.runs.values())
    caveats = [f"{caution.text}." for run in runs for caution in run.description.cautions]
    if len(runs) > 1:
        caveats.insert(0, f"The mean of {len(runs)} runs: {', '.join(labels_of(list(map(model_name, runs)), runs))}.")
    return tuple(dict.fromkeys(caveats))


def _notes(lines: Sequence[ResultLine], columns: Sequence[Column]) -> list[str]:
    notes = ["Brackets hold 95% intervals."]
    if _has_means(columns):
        notes.append(_OF_A_MEAN)
    if any(_is_an_effect(line) and found.p is not None for line in lines for found in line.by_run.values()):
        notes.append("p is two-sided, against chance or else 0, and not corrected for the number of tests.")
    if not all(line.metric for line in lines):
        notes.append("An overall score is 0 at chance and 1 at best.")
    if any(line.sections[0].is_control for line in lines):
        notes.append("For a control, chance is unbiased and higher is not better.")
    baselines = [
        line for line in lines if line.metric == line.sections[0].blind_metric and line.sections[0].blind_meaning
    ]
    meanings: dict[tuple[str, str], dict[str, None]] = {}
    for line in baselines:
        meanings.setdefault((line.metric, line.sections[0].blind_meaning), {})[line.sections[0].name] = None
    for (metric, meaning), tasks in meanings.items():
        where = f" on {', '.join(tasks)}" if len(meanings) > 1 else ""
        notes.append(f"{metric}{where} is the figure of {meaning}.")
    for line in lines:
        blinds = {found.blind for found in line.by_run.values() if isinstance(found, MetricResult)} - {None}
        if line.metric == line.sections[0].headline and not line.sections[0].blind_metric:
            notes += [
                f"On {line.title}, a pair scorer that ignores the context gets {figure(blind)}." for blind in blinds
            ]
    named = [(column.name, run.result) for column in columns for run in column.runs.values()]
    if len({result.model.kind for _, result in named}) > 1:
        kinds = dict.fromkeys(f"{name} is {result.model.kind}" for name, result in named)
        notes.append(f"The way of scoring differs: {', '.join(kinds)}.")
    return notes + list(dict.fromkeys(note for _, result in named for note in result.notes))
