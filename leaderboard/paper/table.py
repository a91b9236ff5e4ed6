"""A table of results, with a column for each run. Whatever qualifies a figure is marked beside it."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

from ..pages import figure, p_in_words, printable
from ..reports.estimates import overall_rows
from ..reports.sections import ScoredRun, TaskSection, sections
from ..reports.wording import run_labels, with_interval
from ..runs.description import cautions_of_estimate
from ..runs.files import Run
from ..runs.result import Estimate, Overall, ResultError
from ..typeset import TableCell, TextTable, as_latex, as_markdown
from .lines import WHOLE, ResultLine, result_lines

_MEAN_SCORE = (
    "The headline compares these groups with each other, so each has its mean score instead, without empty regions."
)
_CEILING = "The noise ceiling: the square root of the raters' split-half reliability."
_Runs = dict[str, Run]


def results_table(runs: Sequence[Run], by: Sequence[str], style: Literal["markdown", "latex"]) -> str:
    parts = _sections(runs)
    lines = result_lines(parts, by)
    labelled = dict(zip(run_labels(runs), runs, strict=True))
    # One task's name and metric would only be repeated on every line of its breakdown.
    is_one_metric = bool(by) and len({(line.section.title, line.metric) for line in lines}) == 1
    rows = [_row(line, labelled) for line in lines]
    if not by:
        rows += _overall(parts, labelled)
    names = ["Task", "Metric", ", ".join(by), "n", "Chance", "People"]
    headers = [*map(TableCell, names)]
    headers += [TableCell(label, _model_caveats(run)) for label, run in labelled.items()]
    labels = [2] if is_one_metric else [0, 1]
    if by and not is_one_metric:
        labels.append(2)
    kept = [*labels, *(column for column in range(3, len(headers)) if any(row[column].text for row in rows))]
    notes = _notes(lines, runs, has_overall=len(rows) > len(lines))
    if any(cell.text == "n/a" for row in rows for cell in row[len(names) :]):
        notes.append("n/a: not applicable to this kind of model.")
    if is_one_metric:
        notes.insert(0, f"{lines[0].section.title}, {lines[0].metric}: {lines[0].section.meaning(lines[0].metric)}")
    cells = [[row[column] for column in kept] for row in rows]
    table = TextTable([headers[column] for column in kept], cells, notes, len(labels))
    return as_latex(table) if style == "latex" else as_markdown(table)


def table_rows(runs: Sequence[Run], by: Sequence[str]) -> list[dict[str, Any]]:
    """The same figures unrounded, with a row for each line and run."""
    parts = _sections(runs)
    rows = []
    for line in result_lines(parts, by):
        for entry in line.section.entries:
            if entry.label not in line.by_run:
                continue
            found = line.by_run[entry.label]
            row = _model_columns(entry.label, entry.run) | {"task": line.section.name, "metric": line.metric}
            if by:
                row |= {"by": None if line.group is None else ", ".join(by), "group": line.group}
            caveats = [*_caveats(entry, found), *_model_caveats(entry.run)]
            if line.human_is_ceiling:
                caveats.append(f"People: {_CEILING}")
            if line.is_mean_score:
                caveats.append(_MEAN_SCORE)
            row |= _figure_columns(found) | {"chance": line.chance, "people": line.human}
            rows.append(row | {"partial": entry.result.partial, "notes": " ".join(caveats)})
    for overall in [] if by else overall_rows(parts):
        for label, run in zip(run_labels(runs), runs, strict=True):
            if label in overall.by_run:
                score = overall.by_run[label]
                row = _model_columns(label, run) | {"task": overall.name} | _figure_columns(score) | {"chance": 0.0}
                row["partial"] = any(run.result.tasks[name].partial for name in score.weights)
                rows.append(row | {"notes": " ".join(_overall_caveats(parts, label, score) + _model_caveats(run))})
    return rows


def _sections(runs: Sequence[Run]) -> list[TaskSection]:
    parts = sections(runs, with_tokens=False)
    if not parts:
        raise ResultError("These runs hold no task that their models could do, so there is nothing to tabulate.")
    for section in parts:
        if section.task is None:
            warnings.warn(printable(f"{section.name} has its stored figures. {section.why_not_loaded}"), stacklevel=2)
    return parts


def _row(line: ResultLine, runs: _Runs) -> list[TableCell]:
    entries = {entry.label: entry for entry in line.section.entries}
    sizes = dict.fromkeys(f"{found.n:,}" for found in line.by_run.values())
    group = WHOLE if line.group is None else line.group or "(empty)"
    metric = TableCell(line.metric, (_MEAN_SCORE,) if line.is_mean_score else ())
    row = [TableCell(line.section.title), metric, TableCell(group), TableCell(" / ".join(sizes))]
    # Words such as "above chance" are a prediction, which a column of figures would pass off as a measurement.
    chance, people = (figure(value) if isinstance(value, float) else "" for value in (line.chance, line.human))
    row += [TableCell(chance), TableCell(people, (_CEILING,) if people and line.human_is_ceiling else ())]
    for label, run in runs.items():
        if label in line.by_run:
            found = line.by_run[label]
            p = f", {p_in_words(found.p)}" if found.p is not None and _is_an_effect(line) else ""
            row.append(TableCell(with_interval(found) + p, _caveats(entries[label], found)))
        elif label in entries or line.section.name in run.result.not_applicable:
            row.append(TableCell("n/a"))
        else:
            row.append(TableCell("other items" if line.section.name in run.result.tasks else "not run"))
    return row


def _is_an_effect(line: ResultLine) -> bool:
    spec = line.section.spec
    return bool(spec and line.metric in spec.metrics and spec.metrics[line.metric].kind in ("mean", "contrast"))


def _overall(parts: Sequence[TaskSection], runs: _Runs) -> list[list[TableCell]]:
    rows = []
    for overall in overall_rows(parts):
        row = [*map(TableCell, (overall.name, "", "", "", figure(0.0), ""))]
        for label in runs:
            score = overall.by_run.get(label)
            row.append(
                TableCell(with_interval(score), _overall_caveats(parts, label, score)) if score else TableCell("")
            )
        rows.append(row)
    return rows


def _overall_caveats(parts: Sequence[TaskSection], label: str, score: Overall) -> tuple[str, ...]:
    entries = [(section, entry) for section in parts for entry in section.entries if entry.label == label]
    counted = [(section, entry) for section, entry in entries if section.name in score.weights]
    return tuple(dict.fromkeys(caveat for section, entry in counted for caveat in _caveats(entry, score)))


def _caveats(entry: ScoredRun, found: Estimate) -> tuple[str, ...]:
    return tuple(dict.fromkeys(f"{caution.brief}." for caution in entry.cautions + cautions_of_estimate(found)))


def _model_caveats(run: Run) -> tuple[str, ...]:
    return tuple(f"{caution.text}." for caution in run.description.cautions)


def _notes(lines: Sequence[ResultLine], runs: Sequence[Run], *, has_overall: bool) -> list[str]:
    notes = ["Brackets hold 95% intervals."]
    if any(_is_an_effect(line) and found.p is not None for line in lines for found in line.by_run.values()):
        notes.append("p is two-sided, against chance or else 0, and not corrected for the number of tests.")
    if has_overall:
        notes.append("An overall score is 0 at chance and 1 at best.")
    if any(line.section.is_control for line in lines):
        notes.append("For a control, chance is unbiased and higher is not better.")
    for name in dict.fromkeys(line.metric for line in lines if line.metric == line.section.blind_metric):
        notes.append(f"{name} is the same model's figure when it cannot see the context.")
    if len({run.result.model.kind for run in runs}) > 1:
        kinds = [f"{label} is {run.result.model.kind}" for label, run in zip(run_labels(runs), runs, strict=True)]
        notes.append(f"The way of scoring differs: {', '.join(kinds)}.")
    return notes + list(dict.fromkeys(note for run in runs for note in run.result.notes))


def _model_columns(label: str, run: Run) -> dict[str, Any]:
    model = run.result.model
    return {"run": label, "model": model.id, "checkpoint": model.checkpoint}


def _figure_columns(found: Estimate) -> dict[str, Any]:
    low, high = found.ci or (None, None)
    return {"value": found.value, "low": low, "high": high, "p": found.p, "n": found.n}
