"""The overall score and the order. Each entry's figures follow from its own scores, so a new one moves no other."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rejoinder.tasks import Task, overall_estimate, overall_terms

from ..comparison.overall import spread_of_sum
from ..comparison.paired import ALPHA, Jackknife, holm, jackknife, p_values
from ..editions import Edition
from ..runs.result import Estimate
from .folder import Refused, edition_of, editions_of, verdicts_on
from .verification import Verified


class Place(NamedTuple):
    rank: int
    """Equal scores share it."""
    level_with: list[str]
    """The entries that the paired test cannot separate from this one, best first."""


class Ranking(NamedTuple):
    """Both by slug, best first."""

    overall: dict[str, Estimate]
    places: dict[str, Place]


@dataclass(frozen=True)
class Standings:
    edition: Edition
    entries: list[Verified]
    """The ranked ones, best first, and then the others by name."""
    overall: dict[str, Estimate]
    places: dict[str, Place]
    families: dict[str, Ranking]
    """For each family of tasks, among all the entries that have the whole of it."""
    refused: list[Refused]

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The edition's tasks, and then any others that an entry has."""
        further = sorted({name for entry in self.entries for name in entry.tasks})
        return {name: self.edition.task(name) for name in (*self.edition.frozen, *further)}


def standings(board: Path, edition: str | None = None) -> Standings:
    """By one of the board's editions. An entry that fails is left out."""
    chosen = edition_of(board, edition)
    return _ranked(chosen, verdicts_on(board, chosen))


def all_standings(board: Path) -> list[Standings]:
    """By each of the board's editions."""
    editions = editions_of(board)
    # A board's editions all know the same tasks.
    checked = verdicts_on(board, editions[0])
    return [_ranked(edition, checked) for edition in editions]


def _ranked(edition: Edition, checked: list[Verified | Refused]) -> Standings:
    specs = {name: edition.task(name).spec for name in edition.frozen}
    entries = {entry.slug: entry for entry in checked if isinstance(entry, Verified)}

    def ranking(weights: Mapping[str, float], needed: Collection[str]) -> Ranking:
        overall = {}
        spreads = {}
        for slug, entry in entries.items():
            if not why_unranked(entry, edition, needed):
                terms = overall_terms(weights, specs, entry.headlines)
                overall[slug] = Estimate(**overall_estimate(terms))
                own = {name: entry.spreads.get(name) or jackknife(entry.headlines[name]) for name in weights}
                spreads[slug] = spread_of_sum(terms, own)
        # Not corrected for the number of pairs, or a new entry would change what is said of two others.
        places = _places(spreads, p_values(list(spreads.values())))
        return Ranking({slug: overall[slug] for slug in places}, places)

    whole = ranking(edition.weights, edition.frozen)
    others = sorted(entries.keys() - whole.places.keys(), key=lambda slug: entries[slug].name.casefold())
    return Standings(
        edition=edition,
        entries=[entries[slug] for slug in (*whole.places, *others)],
        overall=whole.overall,
        places=whole.places,
        families={family: ranking(weights, weights) for family, weights in edition.families.items()},
        refused=[verdict for verdict in checked if isinstance(verdict, Refused)],
    )


def why_unranked(entry: Verified, edition: Edition, needed: Collection[str]) -> str | None:
    """`needed` are the edition's tasks, or one family's."""
    kind = entry.result.model.kind
    if not edition.is_for(kind):
        return f"only {edition.kind} models are ranked here" if edition.kind else f"{kind} models are ranked apart"
    missing = [name for name in needed if name not in entry.tasks]
    impossible = [name for name in missing if not edition.can_do(entry.result.model.abilities, name)]
    if impossible:
        return f"this kind of model cannot do {', '.join(impossible)}"
    if missing:
        return f"it was not run on {', '.join(missing)}"
    weighted = [name for name in needed if name in edition.weights]
    outside = [name for name in weighted if entry.figures[name].is_mostly_outside]
    if outside:
        return f"over half of its answer went to no option on {', '.join(outside)}"
    undefined = [name for name in weighted if not math.isfinite(entry.headlines[name].value)]
    return f"its headline is undefined on {', '.join(undefined)}" if undefined else None


def task_places(entries: Sequence[Verified]) -> dict[str, dict[str, Place]]:
    """For each task, among the entries that have it. As in `compare`, p is corrected over the tasks of a pair."""
    names = list(dict.fromkeys(name for entry in entries for name in entry.spreads))
    p = np.full((len(entries), len(entries), len(names)), np.nan)
    for column, name in enumerate(names):
        # Only entries that were tested on the same clusters can be paired, which for a probe need not be all.
        alike: dict[object, list[int]] = {}
        for row, entry in enumerate(entries):
            if name in entry.spreads:
                alike.setdefault(entry.headlines[name].clusters, []).append(row)
        for rows in alike.values():
            p[..., column][np.ix_(rows, rows)] = p_values([entries[row].spreads[name] for row in rows])
    for one, other in combinations(range(len(entries)), 2):
        tested = ~np.isnan(p[one, other])
        p[one, other, tested] = p[other, one, tested] = holm(p[one, other, tested].tolist())
    places = {}
    for column, name in enumerate(names):
        rows = [row for row, entry in enumerate(entries) if name in entry.spreads]
        spreads = {entries[row].slug: entries[row].spreads[name] for row in rows}
        places[name] = _places(spreads, p[..., column][np.ix_(rows, rows)])
    return places


def _places(spreads: Mapping[str, Jackknife], p: NDArray[np.float64]) -> dict[str, Place]:
    """`p` has a row and a column for each of `spreads`."""
    slugs = list(spreads)
    values = [round(spread.value, 10) for spread in spreads.values()]
    order = sorted(range(len(slugs)), key=lambda index: (-values[index], slugs[index]))
    level = ~(p[np.ix_(order, order)] < ALPHA)
    np.fill_diagonal(level, False)
    ranks: dict[float, int] = {}
    places = {}
    for row, index in enumerate(order):
        level_with = [slugs[order[other]] for other in np.flatnonzero(level[row])]
        places[slugs[index]] = Place(ranks.setdefault(values[index], row + 1), level_with)
    return places
