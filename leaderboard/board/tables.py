"""The board as a table for a terminal, Markdown, LaTeX or a spreadsheet."""

from textwrap import fill
from typing import Any, Literal

from tabulate import tabulate

from ..pages import printable
from ..typeset import TableCell, TextTable, as_latex, as_markdown
from .cells import TRAINED, BoardCell, chance_cell, estimate_cell, headline_cell, level_ranks, people_cell
from .ranking import Ranking, Standings, why_unranked
from .verification import Verified

Style = Literal["text", "markdown", "latex"]


def as_table(board: Standings, style: Style) -> str:
    """Only the overall score has its interval here, so that the table fits a page."""
    # Beside the figures of a kind that is ranked apart, the others' would invite a false comparison.
    entries = [entry for entry in board.entries if board.edition.is_for(entry.result.model.kind)]
    tasks = [board.edition.task(name) for name in board.edition.frozen]
    headers = ["Rank", "Model", "Kind", "Overall", "95% interval", "Too close to call with"]
    headers += [family.replace("_", " ").capitalize() for family in board.families]
    headers += [
        f"{task.name.replace('_', ' ').capitalize()}{'' if task.spec.ranked else ' (control)'}" for task in tasks
    ]
    rows = []
    for entry in entries:
        place, overall = board.places.get(entry.slug), estimate_cell(board.overall.get(entry.slug))
        ranking = [overall.text, overall.interval, level_ranks(entry.slug, board.places) if place else ""]
        ranking += [_in_family(entry.slug, family) for family in board.families.values()]
        headlines = [_marked(headline_cell(entry, task)) for task in tasks]
        rows.append([str(place.rank) if place else "-", entry.name, _kind(entry), *ranking, *headlines])
    no_families = [""] * len(board.families)
    rows.append(["", "People", "", "", "", "", *no_families, *(people_cell(task).text for task in tasks)])
    rows.append(["", "Chance", "", "0.000", "", "", *no_families, *(chance_cell(task).text for task in tasks)])
    notes = ["Overall is 0 at chance and 1 at best. Too close to call: p >= 0.05 in a paired test of overall scores."]
    if len(board.places) < len(entries):
        notes.append("Only entries with all these tasks are ranked. n/a: this kind of model cannot do the task.")
    if board.families:
        notes.append("The overall score is the mean of the families. In brackets is the rank within a family.")
    if board.edition.kind:
        notes.append(f"This ranking is for {board.edition.kind} models.")
    else:
        notes += [f"For {apart.kind} models, see --edition {apart.name}." for apart in board.edition.rankings()[1:]]
    for entry in entries:
        outside = [
            name for name in board.edition.weights if name in entry.tasks and entry.figures[name].is_mostly_outside
        ]
        if outside:
            notes.append(f"{entry.name} has no rank on {', '.join(outside)}: over half of its answer fits no option.")
    notes += board.edition.corrections()
    if any(headline_cell(entry, task).trained for entry in entries for task in tasks):
        notes.append(f"{TRAINED} Trained on the task's corpus.")
    if style != "text":
        cells = [list(map(TableCell, row)) for row in rows]
        table = TextTable(list(map(TableCell, headers)), cells, notes, label_columns=2)
        return as_latex(table) if style == "latex" else as_markdown(table)
    rows = [list(map(printable, row)) for row in rows]
    rows[-2] = [fill(text, 10) for text in rows[-2]]
    text = tabulate(rows, [fill(header, 12) for header in headers], disable_numparse=True)
    return "\n".join([text, "", *map(printable, notes)])


def as_rows(board: Standings) -> list[dict[str, Any]]:
    """A row for each entry, with every task on the board. What has no figure is empty, never zero."""
    rows = []
    for entry in board.entries:
        model, place = entry.result.model, board.places.get(entry.slug)
        row: dict[str, Any] = {"rank": place.rank if place else None, "name": entry.name, "entry": entry.slug}
        row |= {"model": printable(model.id), "dtype": printable(model.dtype)}
        row["quantization"] = printable(model.options.get("quantization", ""))
        row |= model.model_dump(include={"commit", "weights_hash", "kind", "parameters"})
        row |= {"pinned": not model.is_served, "cautions": printable(", ".join(entry.description.labels))}
        row |= _columns("overall", estimate_cell(board.overall.get(entry.slug)))
        # Entries rather than ranks, since a spreadsheet reads 3-5 as a date.
        row |= {
            "not_separated_from": " ".join(place.level_with) if place else None,
            "unranked": why_unranked(entry, board.edition, board.edition.frozen),
        }
        for family, within in board.families.items():
            row |= _columns(family, estimate_cell(within.overall.get(entry.slug)))
            row[f"{family}_rank"] = within.places[entry.slug].rank if entry.slug in within.places else None
        for task in board.tasks.values():
            row |= _columns(task.name, headline_cell(entry, task))
            row[f"{task.name}_trained_on"] = entry.trained_on(task) if task.name in entry.headlines else None
        rows.append(row)
    return rows


def _kind(entry: Verified) -> str:
    return ", ".join([entry.result.model.kind, *entry.description.labels])


def _in_family(slug: str, family: Ranking) -> str:
    if slug not in family.places:
        return ""
    return f"{estimate_cell(family.overall[slug]).text} ({family.places[slug].rank})"


def _marked(cell: BoardCell) -> str:
    return cell.text + TRAINED if cell.trained else cell.text


def _columns(name: str, cell: BoardCell) -> dict[str, Any]:
    low, high = cell.ci or (None, None)
    return {name: cell.value, f"{name}_low": low, f"{name}_high": high}
