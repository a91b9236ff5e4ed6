"""Each model's next-turn score on a board, with its margin over a wrong context and its bias for length."""

import argparse
from pathlib import Path
from statistics import fmean

from scipy.stats import spearmanr
from tabulate import tabulate

from rejoinder.leaderboard import read_run
from rejoinder.leaderboard.board import Standings, Verified, accepted_board, standings
from rejoinder.leaderboard.comparison.paired import difference, jackknife, weighted_sum

FAMILY = "next_turn"
HEADERS = ("Model", "Next turn", "Wrong context", "Margin", "With length")


def with_interval(value: float | None, ends: tuple[float, float] | None) -> str:
    return f"{value:.3f} [{ends[0]:.3f}, {ends[1]:.3f}]" if ends else f"{value:.3f}"


def row(board: Standings, entry: Verified) -> list[str]:
    run, weights = read_run(entry.folder), board.edition.families[FAMILY]
    headlines, baselines, with_length = [], [], []
    for name, weight in weights.items():
        task = board.edition.task(name)
        records = run.records(task)
        blind = task.metrics_for(entry.result.model.abilities)["alignment_blind"]
        headlines.append((weight, jackknife(entry.headlines[name])))
        baselines.append((weight, jackknife(blind.statistic(records))))
        words = [len(stimulus.text.split()) for stimulus in task.stimuli]
        with_length.append(spearmanr(words, [record["score"] for record in records]).statistic)
    score, baseline = board.families[FAMILY].overall[entry.slug], weighted_sum(baselines)
    margin = difference(weighted_sum(headlines), baseline)
    return [
        entry.name,
        with_interval(score.value, score.ci),
        f"{baseline.value:.3f}",
        with_interval(margin.value, margin.ci),
        f"{fmean(with_length):+.2f}",
        *(f"{correlation:+.2f}" for correlation in with_length),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--board", type=Path, default=accepted_board())
    parser.add_argument("--edition", default="human", help="human, or human_masked for the masked models")
    arguments = parser.parse_args()
    board = standings(arguments.board, arguments.edition)
    entries = {entry.slug: entry for entry in board.entries}
    rows = [row(board, entries[slug]) for slug in board.families[FAMILY].places]
    tasks = [name.removeprefix(f"{FAMILY}_") for name in board.edition.families[FAMILY]]
    print(tabulate(rows, [*HEADERS, *tasks], "github", disable_numparse=True))
    print("\nWith length: Spearman's correlation of a reply's score and its number of words.")
    print("It is the unweighted mean of the tasks, which follow it.")


if __name__ == "__main__":
    main()
