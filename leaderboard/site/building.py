"""The static site. It opens from a file and asks the network for nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from rejoinder.tasks import builtin_tasks

from ..board import cells
from ..board.ranking import Standings, standings, why_unranked
from ..pages import BASE_CSS, environment
from .selection_plot import selection_plot
from .writing import check_site_folder, write_site

_HERE = Path(__file__).resolve().parent
_TEMPLATES = _HERE / "templates"


def build(folder: Path, out: Path) -> Standings:
    """Write the site of the board in `folder` into `out`."""
    check_site_folder(out)
    board = standings(folder)
    write_site(out, dict(_files(board)))
    return board


def _files(board: Standings) -> Iterator[tuple[str, str]]:
    tasks = board.tasks
    edition = board.edition
    pages = environment(_TEMPLATES)
    pages.filters["words"] = lambda name: name.replace("_", " ")
    pages.globals |= {
        "board": board,
        "by_slug": {entry.slug: entry for entry in board.entries},
        "tasks": tasks,
        "edition": edition,
        "edition_tasks": [task for name, task in tasks.items() if name in edition.frozen],
        "further": [task for name, task in tasks.items() if name not in edition.frozen],
        "published": YAML(typ="safe").load(_HERE / "published.yaml"),
        "cells": cells,
        "builtin_tasks": builtin_tasks(),
        "why_unranked": why_unranked,
    }

    def render(template: str, root: str, **values: Any) -> str:
        return pages.get_template(template).render(root=root, **values)

    yield "board.css", BASE_CSS + (_TEMPLATES / "board.css").read_text(encoding="utf-8")
    yield "board.js", (_TEMPLATES / "board.js").read_text(encoding="utf-8")
    yield "index.html", render("index.html", "", plot=selection_plot(board), axis=_axis(board))
    yield "published.html", render("published.html", "")
    for name, task in tasks.items():
        places = board.task_places.get(name, {})
        others = [entry for entry in board.entries if name in entry.headlines and entry.slug not in places]
        if task.spec.ranked:
            values = {entry.slug: cells.headline_cell(entry, task).value for entry in others}
            others.sort(key=lambda entry: (values[entry.slug] is None, -(values[entry.slug] or 0)))
        slugs = [*places, *(entry.slug for entry in others)]
        yield f"tasks/{name}.html", render("task.html", "../", task=task, places=places, slugs=slugs)
    for entry in board.entries:
        yield (
            f"models/{entry.slug}.html",
            render("model.html", "../", entry=entry, model=entry.result.model, figures=entry.figures()),
        )


def _axis(board: Standings) -> tuple[float, float]:
    """Where the bars beside the overall scores start, and how much they span. Chance is always on them."""
    ends = [0.0, *(end for overall in board.overall.values() for end in overall.ci or ())]
    return min(ends), (max(ends) - min(ends)) or 1.0
