"""The static site. It opens from a file and asks the network for nothing."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from rejoinder.tasks import Task

from ..board import cells
from ..board.folder import accepted_board, default_edition
from ..board.ranking import Place, Standings, all_standings, task_places
from ..markup import bibtex
from ..metric_wording import describe_metric, describe_scoring
from ..pages import BASE_CSS, environment
from . import addresses, commands, downloads, pairs, profile, rankings, wording
from .plots import draw_plots, selection_plot, size_plot
from .writing import check_site_folder, write_site

_HERE = Path(__file__).resolve().parent
_TEMPLATES = _HERE / "templates"
_RANKS_ON_THE_FIRST_PAGE = 15


def build(folder: Path, out: Path, repository: str | None = None, manual: str | None = None) -> list[Standings]:
    """Write the site of the board in `folder` into `out`.

    `repository` is where its readers are to submit, and `manual` where they find the manual.
    """
    if repository is not None:
        addresses.check_repository(repository)
    if manual is not None:
        addresses.check_manual(manual)
    check_site_folder(out)
    boards = all_standings(folder)
    is_accepted = folder.resolve() == accepted_board().resolve()
    write_site(out, dict(_files(boards, repository, manual, is_accepted=is_accepted)))
    return boards


def _files(
    boards: Sequence[Standings], repository: str | None, manual: str | None, *, is_accepted: bool
) -> Iterator[tuple[str, str]]:
    entries = {entry.slug: entry for entry in sorted(boards[0].entries, key=lambda entry: entry.name.casefold())}
    tasks = {name: board.edition.task(name) for board in boards for name in board.edition.frozen}
    further = {name: task for name, task in boards[0].tasks.items() if name not in tasks}
    tasks |= further
    people = {name: cells.people_on(task) for name, task in tasks.items()}
    views = [rankings.ranking_view(board, people) for board in boards]
    scores = {slug: profile.scores_of(entry) for slug, entry in entries.items()}
    size_plots = {view.path: size_plot(view, entries) for view in views}
    edition = default_edition([board.edition for board in boards])
    selection = selection_plot(next(board for board in boards if board.edition is edition))
    plots = [plot for plot in (*size_plots.values(), selection) if plot]
    pictures = draw_plots(plots)
    built = {"date": datetime.now(UTC).date().isoformat(), "version": version("rejoinder")}
    published = _published(tasks)

    pages = environment(_TEMPLATES)
    pages.filters |= {"words": wording.words, "task_title": wording.task_title, "unit": rankings.unit_of}
    pages.filters["bibtex"] = bibtex
    pages.tests["drawn"] = profile.is_drawn
    pages.globals |= {"cells": cells, "commands": commands, "profile": profile, "rankings": rankings}
    pages.globals |= {"wording": wording, "describe_metric": describe_metric, "describe_scoring": describe_scoring}
    pages.globals |= {"addresses": addresses, "downloads": downloads, "pairs": pairs}
    pages.globals |= {
        "entries": entries,
        "tasks": tasks,
        "further": list(further.values()),
        "people": people,
        "views": views,
        "scores": scores,
        "ticks": profile.profile_ticks(tasks, scores.values()),
        "pictures": pictures,
        "edition": edition,
        "published": published,
        "built": built,
        "repository": repository,
        "manual": manual,
        "is_accepted": is_accepted,
    }

    def page(path: str, template: str, **values: Any) -> tuple[str, str]:
        return path, pages.get_template(template).render(root="../" if "/" in path else "", path=path, **values)

    yield "board.css", BASE_CSS + (_TEMPLATES / "board.css").read_text(encoding="utf-8")
    yield from ((name, (_TEMPLATES / name).read_text(encoding="utf-8")) for name in ("board.js", "compare.js"))
    yield from ((plot.path, pictures[plot.name].alone) for plot in plots if plot.name in pictures)
    first_page = {"most": _RANKS_ON_THE_FIRST_PAGE, "size_plots": size_plots, "selection": selection}
    yield page("index.html", "index.html", refused=boards[0].refused, **first_page)
    for path in ("compare.html", "models.html", "tasks.html", "guide.html", "add.html"):
        yield page(path, path)
    if published["tables"]:
        yield page("published.html", "published.html")
    for board, view in zip(boards, views, strict=True):
        yield page(view.path, "ranking.html", view=view, whole=None)
        yield from (page(family.path, "ranking.html", view=family, whole=view) for family in view.families)
        for ranking in (view, *view.families):
            yield from downloads.download_files(board, ranking, built)
    by_task = task_places(boards[0].entries)
    yield "pairs.js", pairs.pairs_script(entries, views, by_task)
    weighted = {name for board in boards for name in board.edition.weights}
    for name, task in tasks.items():
        places = by_task.get(name, {}) if name in weighted else {}
        slugs = _in_task_order(task, places, scores)
        yield page(f"tasks/{name}.html", "task.html", task=task, places=places, slugs=slugs)
    for slug, entry in entries.items():
        yield page(f"models/{slug}.html", "model.html", entry=entry, model=entry.result.model, figures=entry.figures)


def _published(tasks: Mapping[str, Task]) -> dict[str, Any]:
    """The papers' own figures, for the tasks that are on this board."""
    published: dict[str, Any] = YAML(typ="safe").load(_HERE / "published.yaml")
    builtin = {name for name, task in tasks.items() if wording.is_builtin(task)}
    return published | {"tables": [table for table in published["tables"] if table["task"] in builtin]}


def _in_task_order(
    task: Task, places: Mapping[str, Place], scores: Mapping[str, Mapping[str, profile.Scores]]
) -> list[str]:
    """The entries that have the task, best first. On a control nothing is best, so they stay in the order of names."""
    values = {slug: own[task.name].headline.value for slug, own in scores.items() if task.name in own}
    others = [slug for slug in values if slug not in places]
    if task.spec.ranked:
        others.sort(key=lambda slug: (values[slug] is None, -(values[slug] or 0)))
    return [*places, *others]
