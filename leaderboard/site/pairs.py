"""What the page that compares two models needs. Its figures come from the code of `rejoinder compare`.

The page's script only looks figures up. Pairs grow as the square of the entries, so on a large board only the best
entries' pairs get an interval and p. Every other pair gets the verdict of the tests that ranked them.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, zip_longest
from typing import Any, NamedTuple

from rejoinder.tasks import Jackknife, overall_terms

from ..board.cells import TRAINED, BoardCell, headline_cell
from ..board.ranking import Place
from ..board.verification import Verified
from ..comparison.overall import spread_of_sum
from ..comparison.two_runs import TaskDifference, Verdict, overall_difference, task_differences
from ..pages import interval, p_figure
from . import commands, profile, wording
from .rankings import RankingView

MOST_IN_FULL = 40
"""The entries whose every pair has an interval and p."""

_MIRRORED: dict[Verdict, Verdict] = {"A higher": "B higher", "B higher": "A higher"}


class _Side(NamedTuple):
    """One entry, as the paired test takes it."""

    entry: Verified
    overall: dict[str, Jackknife]
    """By `score_key`."""


def score_key(view: RankingView) -> str:
    """As `rejoinder compare` names the view's overall score. Models that are ranked apart share it."""
    name = view.edition.stated.name
    return f"overall: {name}.{view.family}" if view.family else f"overall: {name}"


def pairs_script(
    entries: Mapping[str, Verified], views: Sequence[RankingView], by_task: Mapping[str, Mapping[str, Place]]
) -> str:
    """A script, since a page that was opened from a file may not fetch JSON."""
    rankings = [ranking for view in views for ranking in (view, *view.families)]
    best_first = _best_first(entries, rankings)
    in_full = [_side(entries[slug], rankings) for slug in best_first[:MOST_IN_FULL]]
    models = {slug: _model(entry, rankings, best_first.index(slug)) for slug, entry in entries.items()}
    for one, other in combinations(in_full, 2):
        rows = _differences(one, other)
        a, b = one.entry.slug, other.entry.slug
        models[a]["against"][b] = {key: _texts(row) for key, row in rows.items()}
        models[b]["against"][a] = {key: _texts(_mirrored(row)) for key, row in rows.items()}
    if len(in_full) < len(entries):
        for key, places in (*by_task.items(), *((score_key(ranking), ranking.places) for ranking in rankings)):
            for slug, verdicts in _verdicts(list(entries), places):
                models[slug]["verdicts"][key] = verdicts
    return f"const MODELS = {json.dumps(list(models.values()), separators=(',', ':'))};\n"


def _best_first(entries: Mapping[str, Verified], rankings: Sequence[RankingView]) -> list[str]:
    """Each ranking's first, then each one's second, and so on."""
    by_place = zip_longest(*(ranking.places for ranking in rankings))
    return list(dict.fromkeys([*(slug for slugs in by_place for slug in slugs if slug), *entries]))


def _side(entry: Verified, rankings: Sequence[RankingView]) -> _Side:
    overall = {}
    for ranking in rankings:
        if ranking.weights.keys() <= entry.spreads.keys() and not ranking.edition.kind:
            specs = {name: entry.tasks[name].spec for name in ranking.weights}
            terms = overall_terms(ranking.weights, specs, entry.headlines)
            overall[score_key(ranking)] = spread_of_sum(terms, entry.spreads)
    return _Side(entry, overall)


def _differences(one: _Side, other: _Side) -> dict[str, TaskDifference]:
    a, b = one.entry, other.entry
    tasks = {name: (spread, b.spreads[name]) for name, spread in a.spreads.items() if _are_paired(a, b, name)}
    overall = {key: (spread, other.overall[key]) for key, spread in one.overall.items() if key in other.overall}
    return task_differences(tasks) | {key: overall_difference(*pair) for key, pair in overall.items()}


def _are_paired(a: Verified, b: Verified, task: str) -> bool:
    return (
        task in b.spreads
        and a.tasks[task].scoring_hash == b.tasks[task].scoring_hash
        and a.headlines[task].clusters == b.headlines[task].clusters
    )


def _mirrored(row: TaskDifference) -> TaskDifference:
    difference = None if row.difference is None else -row.difference
    ci = (-row.ci[1], -row.ci[0]) if row.ci else None
    return replace(row, a=row.b, b=row.a, difference=difference, ci=ci, verdict=_MIRRORED.get(row.verdict, row.verdict))


def _texts(row: TaskDifference) -> list[str]:
    """Written here, since a browser rounds some numbers the other way."""
    difference = "" if row.difference is None else f"{row.difference:+z.3f}"
    p, corrected = ("" if each is None else p_figure(each) for each in (row.p, row.p_holm))
    return [row.verdict, difference, interval(row.ci), p, corrected]


def _model(entry: Verified, rankings: Sequence[RankingView], order: int) -> dict[str, Any]:
    scores = {name: _marked(headline_cell(entry, task)) for name, task in entry.tasks.items()}
    for ranking in rankings:
        if entry.slug in ranking.places:
            scores[score_key(ranking)] = _marked(ranking.overall_cell(entry))
    return {
        "slug": entry.slug,
        "name": entry.name,
        "order": order,
        "argument": commands.shell(entry.slug),
        "kind": wording.words(entry.result.model.kind),
        "summary": wording.model_summary(entry.description),
        "cautions": [*profile.cautions_by_task(entry), *(f"{each.text}." for each in entry.description.cautions)],
        "scores": scores,
        "against": {},
        "verdicts": {},
    }


def _marked(cell: BoardCell) -> str:
    return cell.text + TRAINED if cell.trained else cell.text


def _verdicts(slugs: Sequence[str], places: Mapping[str, Place]) -> Iterator[tuple[str, str]]:
    """For each entry with a place, a sign for each of `slugs`: it is above (>), below (<) or level with that one."""
    for slug, place in places.items():
        signs = {other: ">" if place.rank < theirs.rank else "<" for other, theirs in places.items()}
        signs |= dict.fromkeys(place.level_with, "=")
        yield slug, "".join(signs.get(other, " ") for other in slugs)
