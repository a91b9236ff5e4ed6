"""A ranking as files to take away: the tables of `rejoinder leaderboard show`, with the ranked entries only."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..board.ranking import Standings
from ..board.tables import as_rows, as_table
from ..editions import Edition
from ..runs.csv_output import csv_text
from .rankings import RankingView

FORMATS = {"CSV": ".csv", "LaTeX": ".tex", "JSON": ".json"}


def download_path(view: RankingView, suffix: str) -> str:
    return view.path.removesuffix(".html") + suffix


def download_files(board: Standings, view: RankingView, built: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """`view` is the board's ranking or one of its families'. `built` has the site's `date` and `version`."""
    if not view.places:
        return
    ranked = _ranked_in(board, view)
    rows = as_rows(ranked)
    yield download_path(view, ".csv"), csv_text(rows)
    source = f"% From a leaderboard of {built['date']}, built with Rejoinder {built['version']}."
    yield download_path(view, ".tex"), f"{source}\n{as_table(ranked, 'latex')}\n"
    weights = {name: view.share_of(board.edition.task(name)) for name in view.weights}
    whole = {"ranking": view.title, **built, "weights": weights, "entries": rows}
    yield download_path(view, ".json"), json.dumps(whole, indent=1) + "\n"


def _ranked_in(board: Standings, view: RankingView) -> Standings:
    by_slug = {entry.slug: entry for entry in board.entries}
    entries = [by_slug[slug] for slug in view.places]
    if not view.family:
        return replace(board, entries=entries)
    # A family's ranking is that of an edition with just its tasks.
    frozen = {name: board.edition.frozen[name].model_copy(update={"family": None}) for name in view.weights}
    stated = board.edition.stated.model_copy(update={"tasks": frozen, "ranked_apart": {}})
    entries = [replace(entry, tasks={name: entry.tasks[name] for name in frozen}) for entry in entries]
    return Standings(Edition(stated, board.edition.path), entries, view.overall, view.places, {}, [])
