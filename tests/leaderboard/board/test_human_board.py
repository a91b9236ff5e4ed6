"""One entry has a rank on each edition, a pair scorer has one within its family, and a masked model one apart."""

import csv
import io
from statistics import fmean

import pytest
from studies import Seeded
from synthetic_runs import make_entry

import rejoinder
from rejoinder.leaderboard.editions import builtin_edition
from rejoinder.tasks import load_suite

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("published_data")]


def ranking(cli, board, *flags):
    done = cli("leaderboard", "show", "--board", board, "--format", "csv", *flags)
    assert (done.code, done.err) == (0, "")
    return {row["name"]: row for row in csv.DictReader(io.StringIO(done.out))}


def test_one_command_runs_and_submits_both_suites(cli, tmp_path):
    rejoinder.register_adapter("seeded", Seeded)
    board = tmp_path / "board"
    flags = ("--suite", "boards", "--out", tmp_path / "run", "--submit", "--board", board, "--trained-on", "no")
    done = cli("run", "seeded:mine", *flags)
    assert done.code == 0 and "overall: human " in done.out and "overall: standard " in done.out
    make_entry(board, "pair", tasks="human", kind="cross_encoder", skill=3)
    make_entry(board, "masked", tasks="human", kind="masked", skill=3, seed=1)

    assert ranking(cli, board)["seeded:mine"]["rank"] == "1"
    apart = ranking(cli, board, "--edition", "human_masked")
    assert {name: row["rank"] for name, row in apart.items() if row["rank"]} == {"masked": "1"}
    rows = ranking(cli, board, "--edition", "human")
    mine, pair = rows["seeded:mine"], rows["pair"]
    assert (mine["rank"], mine["next_turn_rank"], mine["implied_meaning_rank"]) == ("1", "2", "1")
    assert (pair["rank"], pair["next_turn_rank"], pair["implied_meaning_rank"]) == ("", "1", "")
    assert (rows["masked"]["rank"], rows["masked"]["next_turn_rank"]) == ("", "")

    def mean_of(*tasks, weights=None):
        return fmean([float(mine[task]) for task in tasks], weights)

    next_turn = [f"next_turn_{name}" for name in ("switchboard", "dailydialog", "grade", "coherence", "zhao", "usr")]
    families = [
        mean_of(*next_turn, weights=[10, 10, 554, 40, 60, 60]),
        mean_of("indirect_answers_iqap", "indirect_answers_circa", "indirect_answers_ruis"),
        mean_of("scalar_implicature", "implicit_causality"),
    ]
    assert float(mine["overall"]) == pytest.approx(fmean(families), abs=1e-9)
    assert float(mine["next_turn"]) == pytest.approx(families[0], abs=1e-9)
    assert "has no edition 'humans'" in cli("leaderboard", "show", "--board", board, "--edition", "humans").err


def test_the_edition_is_the_suite():
    edition, suite = builtin_edition("human"), load_suite("human")
    assert edition.weights == pytest.approx(suite.overall)
    assert {family: set(tasks) for family, tasks in edition.families.items()} == {
        family: set(tasks) for family, tasks in suite.families.items()
    }
    next_turn = suite.families["next_turn"]
    contexts = {name: len({stimulus.item for stimulus in edition.task(name).stimuli}) for name in next_turn}
    assert next_turn == pytest.approx({name: count / sum(contexts.values()) for name, count in contexts.items()})
