"""How well a board's ranking holds up: between halves of the items and neighbours, by size, and against baselines."""

import argparse
import math
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from tabulate import tabulate

from rejoinder.leaderboard import read_run
from rejoinder.leaderboard.board import Standings, Verified, accepted_board, standings
from rejoinder.leaderboard.comparison import compare_statistics
from rejoinder.tasks import overall_terms

_SPLITS = 1000
_FEWEST_MODELS = 3


def split_half(board: Standings) -> float:
    """The mean Spearman correlation between the models' overall scores on two random halves of each task's clusters."""
    ranked = [entry for entry in board.entries if entry.slug in board.places]
    specs = {name: board.edition.spec(name) for name in board.edition.weights}
    terms = [overall_terms(board.edition.weights, specs, entry.headlines) for entry in ranked]
    random = np.random.RandomState(0)
    halves = np.zeros((2, len(ranked), _SPLITS))
    for name in board.edition.weights:
        clusters = len(terms[0][name].statistic.clusters)
        in_first = np.array([random.permutation(clusters) % 2 for _ in range(_SPLITS)], dtype=float)
        for row, own in enumerate(terms):
            statistic, weight, offset = own[name]
            halves[0, row] += weight * statistic.at(in_first) + offset
            halves[1, row] += weight * statistic.at(1 - in_first) + offset
    return float(
        np.nanmean([spearmanr(first, second)[0] for first, second in zip(halves[0].T, halves[1].T, strict=True)])
    )


def against_blind(board: Standings, entry: Verified) -> dict[str, str]:
    """Each headline minus its blind baseline. A star marks a difference that the paired test finds, after Holm."""
    run = read_run(entry.folder)
    pairs = {}
    for name in board.edition.weights:
        task = board.edition.task(name)
        metrics = task.metrics_for(entry.result.model.abilities)
        blind = task.spec.metrics[task.headline].blind
        if blind in metrics:
            pairs[name] = entry.headlines[name], metrics[blind].statistic(run.records(task))
    cells = {}
    for name, row in compare_statistics(pairs).items():
        difference = math.nan if row.difference is None else row.difference
        cells[name] = f"{difference:+.2f}*" if row.verdict in ("A higher", "B higher") else f"{difference:+.2f}"
    return cells


def by_size(board: Standings, ranked: list[Verified]) -> list[list[str]]:
    """Each model beside the next larger one of its architecture."""
    rows = []
    in_order = sorted(ranked, key=lambda entry: (entry.result.model.architecture, entry.result.model.parameters))
    for smaller, larger in pairwise(in_order):
        if smaller.result.model.architecture == larger.result.model.architecture:
            gain = (board.overall[larger.slug].value or 0) - (board.overall[smaller.slug].value or 0)
            is_separated = smaller.slug not in board.places[larger.slug].level_with
            rows.append([smaller.name, larger.name, f"{gain:+.3f}", "yes" if is_separated else "no"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--board", type=Path, default=accepted_board())
    parser.add_argument("--edition", default="human")
    arguments = parser.parse_args()
    board = standings(arguments.board, arguments.edition)
    ranked = [entry for entry in board.entries if entry.slug in board.places]
    if len(ranked) < _FEWEST_MODELS:
        raise SystemExit(f"This needs {_FEWEST_MODELS} ranked models, and the board has {len(ranked)}.")
    margins = [(high - low) / 2 for low, high in (overall.ci for overall in board.overall.values() if overall.ci)]
    separated = [below.slug not in board.places[above.slug].level_with for above, below in pairwise(ranked)]
    print(f"Ranked models: {len(ranked)}")
    print(f"Agreement between halves of the items, over {_SPLITS} splits: {split_half(board):.2f}")
    print(f"Overall intervals: ±{min(margins):.3f} to ±{max(margins):.3f}")
    print(f"Neighbouring ranks that are separated: {sum(separated)} of {len(separated)}\n")
    print(tabulate(by_size(board, ranked), ["Smaller", "Larger", "Gain", "Separated"], "github", disable_numparse=True))
    print()
    differences = {entry.name: against_blind(board, entry) for entry in ranked}
    rows = [[name, *(own.get(name, "") for own in differences.values())] for name in board.edition.weights]
    print(tabulate(rows, ["Headline minus blind baseline", *differences], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
