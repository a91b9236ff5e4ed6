"""An edition's or a family's ranking as the pages show it, and who is missing from a ranking or a task."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rejoinder.tasks import Scale, Task

from ..board.cells import BoardCell, People, chance_cell, estimate_cell, headline_cell
from ..board.ranking import Place, Standings
from ..board.verification import Verified
from ..editions import Edition
from ..pages import counted, figure
from ..runs.result import Estimate
from . import wording

_AT_CHANCE = BoardCell(figure(0), 0.0)
_UNITS = {Scale.SHARE: "share", Scale.CORRELATION: "correlation", Scale.NUMBER: "number"}


class Column(NamedTuple):
    """A task, or a family of tasks."""

    title: str
    path: str
    unit: str
    cells: dict[str, BoardCell]
    """By slug, for the ranked entries."""
    people: People
    chance: BoardCell


@dataclass(frozen=True, eq=False)
class RankingView:
    title: str
    about: str
    path: str
    edition: Edition
    tasks: list[Task]
    """All that an entry needs for a rank."""
    weights: Mapping[str, float]
    overall: dict[str, Estimate]
    places: dict[str, Place]
    people: People
    columns: list[Column]
    families: list["RankingView"]
    family: str | None = None
    """Its name in the edition, if this is a family's ranking."""

    @property
    def tasks_in_no_family(self) -> list[Task]:
        return [task for task in self.tasks if not any(task.name in family.weights for family in self.families)]

    @cached_property
    def axis(self) -> tuple[float, float]:
        """The ends of the bars beside the scores. Chance is always between them."""
        ends = [0.0]
        for overall in self.overall.values():
            ends += [overall.value or 0.0, *(overall.ci or ())]
        return min(ends), max(*ends, min(ends) + 0.1)

    def overall_cell(self, entry: Verified) -> BoardCell:
        """A ranked entry's score, marked if it was trained on the corpus of any of the tasks."""
        trained = any(entry.trained_on(task) == "yes" for task in self.tasks)
        return estimate_cell(self.overall[entry.slug], trained=trained)

    def share_of(self, task: Task) -> float:
        return self.weights.get(task.name, 0.0) / sum(self.weights.values())


def ranking_view(board: Standings, people: Mapping[str, People]) -> RankingView:
    """`people` is by task name. An edition with families shows those, and leaves their tasks to their own pages."""
    edition = board.edition
    stem = wording.stem(edition)
    title, about = edition.stated.title or wording.title(edition.stated.name), edition.stated.about
    if edition.kind:
        title, about = f"{title}: {wording.words(edition.kind)} models", edition.stated.ranked_apart[edition.kind]
    families = []
    for number, (family, weights) in enumerate(edition.families.items(), 1):
        within = board.families[family]
        tasks = [edition.task(name) for name in weights]
        # A lab's name for a family may be no name for a file.
        family_stem = family if re.fullmatch(r"[a-z][a-z0-9_]{0,60}", family) else number
        families.append(
            RankingView(
                title=wording.title(family),
                about=edition.stated.families.get(family, ""),
                path=f"rankings/{stem}-{family_stem}.html",
                edition=edition,
                tasks=tasks,
                weights=weights,
                overall=within.overall,
                places=within.places,
                people=_people_overall(tasks, weights, people),
                columns=[_in_family(_task_column(task, board, within.places, people), family) for task in tasks],
                families=[],
                family=family,
            )
        )
    tasks = [edition.task(name) for name in edition.frozen]
    in_a_family = {name for weights in edition.families.values() for name in weights}
    columns = [_family_column(family, board) for family in families]
    columns += [_task_column(task, board, board.places, people) for task in tasks if task.name not in in_a_family]
    return RankingView(
        title=title,
        about=about,
        path=f"rankings/{stem}.html",
        edition=edition,
        tasks=tasks,
        weights=edition.weights,
        overall=board.overall,
        places=board.places,
        people=_people_overall(tasks, edition.weights, people),
        columns=columns,
        families=families,
    )


def views_for(entry: Verified, views: Sequence[RankingView]) -> list[RankingView]:
    return [view for view in views if view.edition.is_for(entry.result.model.kind)]


def unit_of(task: Task) -> str:
    return _UNITS[task.metrics[task.headline].scale]


def _task_column(task: Task, board: Standings, places: Mapping[str, Place], people: Mapping[str, People]) -> Column:
    return Column(
        title=wording.task_title(task),
        path=f"tasks/{task.name}.html",
        unit=unit_of(task) if task.spec.ranked else "control",
        cells={entry.slug: headline_cell(entry, task) for entry in board.entries if entry.slug in places},
        people=people[task.name],
        chance=chance_cell(task),
    )


def _in_family(column: Column, family: str) -> Column:
    """Under the heading "Next turn", "Next turn (GRADE)" is just "GRADE"."""
    named = re.fullmatch(rf"{re.escape(wording.title(family))} \((.+)\)", column.title)
    return column._replace(title=wording.title(named[1])) if named else column


def _family_column(family: RankingView, board: Standings) -> Column:
    cells = {entry.slug: family.overall_cell(entry) for entry in board.entries if entry.slug in board.places}
    return Column(family.title, family.path, counted(len(family.tasks), "task"), cells, family.people, _AT_CHANCE)


def _people_overall(tasks: Sequence[Task], weights: Mapping[str, float], people: Mapping[str, People]) -> People:
    """People have a score only if they were measured on every task: a mean of some would pass for the whole."""
    weighted = [task for task in tasks if task.name in weights]
    total = 0.0
    lacking = []
    for task in weighted:
        value = people[task.name].cell.value
        if people[task.name].basis == "measured" and value is not None:
            chance = chance_cell(task).value or 0.0
            total += weights[task.name] * (value - chance) / (1 - chance)
        else:
            lacking.append(wording.task_title(task))
    if lacking:
        part = f"on {len(lacking)} of {len(weighted)} tasks" if len(lacking) < len(weighted) else ""
        return People("not measured", BoardCell(part), f"People have no score on the items of: {', '.join(lacking)}.")
    score = total / sum(weights.values())
    are_ceilings = [people[task.name].is_ceiling for task in weighted]
    parts = dict.fromkeys("noise ceilings" if is_ceiling else "people's scores" for is_ceiling in are_ceilings)
    source = f"The {' and '.join(parts)} on the tasks, weighted as a model's scores are."
    return People("measured", BoardCell(figure(score), score), source, is_ceiling=all(are_ceilings))


def ranked_elsewhere(
    entries: Iterable[Verified], view: RankingView, views: Sequence[RankingView]
) -> list[tuple[RankingView, list[str]]]:
    """The other rankings of the same tasks, each with the slugs of the entries whose kind belongs there."""
    kinds = {entry.slug: entry.result.model.kind for entry in entries}
    siblings = [other for other in views if other.edition.stated is view.edition.stated]
    found = [
        (ranking, [slug for slug, kind in kinds.items() if other.edition.is_for(kind)])
        for other in siblings
        for ranking in (other, *other.families)
        if other.edition is not view.edition and ranking.family == view.family
    ]
    return [(ranking, slugs) for ranking, slugs in found if slugs]


def absentees(entries: Iterable[Verified], edition: Edition, tasks: Sequence[Task]) -> dict[str, list[Verified]]:
    """Entries that have no score on these tasks together, by the reason."""
    groups: dict[str, list[Verified]] = {}
    for entry in entries:
        groups.setdefault(why_absent(entry, edition, tasks), []).append(entry)
    return dict(sorted(groups.items()))


def why_absent(entry: Verified, edition: Edition, tasks: Sequence[Task]) -> str:
    missing = [task.name for task in tasks if task.name not in entry.headlines]
    if any(not edition.can_do(entry.result.model.abilities, name) for name in missing):
        return "This kind of model cannot do " + ("the task" if len(tasks) == 1 else "all the tasks")
    if len(missing) == len(tasks):
        return "Not run"
    if missing:
        return "Run on only some of the tasks"
    if any(entry.figures[task.name].is_mostly_outside for task in tasks):
        return "Over half of an answer went to no option"
    return "A task's figure is undefined"
