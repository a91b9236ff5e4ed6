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
from .folder import Refused, check_board, edition_of
from .verification import Verified


class Place(NamedTuple):
    rank: int
    """Equal scores share it."""
    level_with: list[str]
    """The entries that the paired test cannot separate from this one, best first."""


@dataclass(frozen=True)
class Standings:
    edition: Edition
    entries: list[Verified]
    """The ranked ones, best first, and then the others by name."""
    overall: dict[str, Estimate]
    places: dict[str, Place]
    task_places: dict[str, dict[str, Place]]
    """For each ranked task, among all the entries that have it."""
    refused: list[Refused]

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The edition's tasks, and then any others that an entry has."""
        further = sorted({name for entry in self.entries for name in entry.tasks})
        return {name: self.edition.task(name) for name in (*self.edition.frozen, *further)}


def standings(board: Path) -> Standings:
    """Every headline is recomputed, and an entry that fails is left out."""
    edition = edition_of(board)
    specs = {name: edition.task(name).spec for name in edition.frozen}
    checked = list(check_board(board, edition, every_metric=False))
    entries = {entry.slug: entry for entry in checked if isinstance(entry, Verified)}
    spreads = {
        name: {slug: jackknife(entry.headlines[name]) for slug, entry in entries.items() if _has(entry, name)}
        for name in edition.weights
    }
    overall = {}
    overall_spreads = {}
    for slug, entry in entries.items():
        if why_unranked(entry, edition) is None:
            terms = overall_terms(edition.weights, specs, entry.headlines)
            overall[slug] = Estimate(**overall_estimate(terms))
            overall_spreads[slug] = _spread_of_sum(terms, {name: spreads[name][slug] for name in terms})
    places = _places(overall_spreads)
    others = sorted(entries.keys() - places.keys(), key=lambda slug: entries[slug].name.casefold())
    return Standings(
        edition=edition,
        entries=[entries[slug] for slug in (*places, *others)],
        overall=overall,
        places=places,
        task_places={name: _places(spread) for name, spread in spreads.items()},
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
