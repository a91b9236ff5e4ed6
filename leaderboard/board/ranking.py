"""The overall score and the order. Each entry's figures follow from its own scores, so a new one moves no other."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.tasks import Task, Term, overall_estimate, overall_terms

from ..comparison.paired import ALPHA, Jackknife, jackknife, p_values, weighted_sum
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
    task_places: dict[str, dict[str, Place]]
    """For each ranked task, among all the entries that have it."""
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
    # A board with several editions has only built-in tasks, which each of them knows.
    checked = verdicts_on(board, editions[0])
    return [_ranked(edition, checked) for edition in editions]


def _ranked(edition: Edition, checked: list[Verified | Refused]) -> Standings:
    specs = {name: edition.task(name).spec for name in edition.frozen}
    entries = {entry.slug: entry for entry in checked if isinstance(entry, Verified)}
    spreads = {
        name: {slug: jackknife(entry.headlines[name]) for slug, entry in entries.items() if _has(entry, name)}
        for name in edition.weights
    }

    def ranking(weights: Mapping[str, float], slugs: list[str]) -> Ranking:
        overall = {}
        overall_spreads = {}
        for slug in slugs:
            terms = overall_terms(weights, specs, entries[slug].headlines)
            overall[slug] = Estimate(**overall_estimate(terms))
            overall_spreads[slug] = _spread_of_sum(terms, {name: spreads[name][slug] for name in terms})
        places = _places(overall_spreads)
        return Ranking({slug: overall[slug] for slug in places}, places)

    whole = ranking(edition.weights, [slug for slug, entry in entries.items() if not why_unranked(entry, edition)])
    families = {}
    for family, weights in edition.families.items():
        families[family] = ranking(
            weights, [slug for slug in entries if all(slug in spreads[name] for name in weights)]
        )
    others = sorted(entries.keys() - whole.places.keys(), key=lambda slug: entries[slug].name.casefold())
    return Standings(
        edition=edition,
        entries=[entries[slug] for slug in (*whole.places, *others)],
        overall=whole.overall,
        places=whole.places,
        task_places={name: _places(spread) for name, spread in spreads.items()},
        families=families,
        refused=[verdict for verdict in checked if isinstance(verdict, Refused)],
    )


def why_unranked(entry: Verified, edition: Edition) -> str | None:
    missing = [name for name in edition.frozen if name not in entry.headlines]
    impossible = [name for name in missing if not edition.can_do(entry.result.model.abilities, name)]
    undefined = [name for name in edition.weights if not _has(entry, name)]
    if impossible:
        return f"this kind of model cannot do {', '.join(impossible)}"
    if missing:
        return f"it was not run on {', '.join(missing)}"
    if undefined:
        return f"its headline is undefined on {', '.join(undefined)}"
    return None


def _spread_of_sum(terms: Mapping[str, Term], spreads: Mapping[str, Jackknife]) -> Jackknife:
    parts = [(term.weight, spreads[name]) for name, term in terms.items()]
    return weighted_sum(parts, sum(term.offset for term in terms.values()))


def _has(entry: Verified, task: str) -> bool:
    return task in entry.headlines and math.isfinite(entry.headlines[task].value)


def _places(spreads: Mapping[str, Jackknife]) -> dict[str, Place]:
    values = {slug: round(spread.value, 10) for slug, spread in spreads.items()}
    order = sorted(values, key=lambda slug: (-values[slug], slug))
    # Not corrected for the number of pairs, or a new entry would change what is said of two others.
    level = ~(p_values([spreads[slug] for slug in order]) < ALPHA)
    np.fill_diagonal(level, False)
    ranks: dict[float, int] = {}
    return {
        slug: Place(ranks.setdefault(values[slug], row + 1), [order[other] for other in np.flatnonzero(level[row])])
        for row, slug in enumerate(order)
    }
