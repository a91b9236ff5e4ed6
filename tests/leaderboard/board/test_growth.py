"""Tasks, suites and methods change, and entries stay: their figures are derived by today's definitions."""

import shutil

import pytest
from synthetic_runs import make_entry, make_run

from rejoinder.leaderboard import read_run
from rejoinder.leaderboard.board import accepted_board, check_path, standings
from rejoinder.leaderboard.editions import edition
from rejoinder.leaderboard.runs import figures
from rejoinder.tasks import BUILTIN, catalog, load_task
from rejoinder.tasks.metrics.kinds.formulas import Holds

TARGET = "bundled_target_preference"
ADDED = "  reversed: {holds: no.embedded > no.main, chance: 0.5}\n"


@pytest.fixture
def builtin(tmp_path, monkeypatch):
    """A copy of the built-in tasks, to edit."""
    copy = shutil.copytree(BUILTIN, tmp_path / "builtin")
    for module in ("tasks.catalog", "tasks.loading", "leaderboard.runs.figures", "leaderboard.runs.task_files"):
        monkeypatch.setattr(f"rejoinder.{module}.BUILTIN", copy)

    def edit(name, old, new):
        text = (copy / f"{name}.yaml").read_text()
        assert old in text
        (copy / f"{name}.yaml").write_text(text.replace(old, new))

    yield edit
    # Tasks that were loaded from the copy must not reach later tests.
    edition._builtin_task.cache_clear()


@pytest.fixture
def entry(tmp_path):
    return make_entry(tmp_path / "board", "entry", tasks=[TARGET])


def verdict(entry):
    (found,) = check_path(entry)
    return found


def headline(entry):
    return verdict(entry).figures[TARGET].metrics["at_issue_no"]


def test_an_added_metric_is_derived_from_the_stored_scores(entry, builtin):
    stored = read_run(entry).result.tasks[TARGET].metrics
    builtin("target_preference", "metrics:\n", f"metrics:\n{ADDED}")
    today = verdict(entry).figures[TARGET].metrics
    assert today.pop("reversed").value == pytest.approx(1 - stored["at_issue_no"].value)
    assert today == stored


def test_a_corrected_headline_is_shown(entry, builtin):
    stored = read_run(entry).result.tasks[TARGET].headline_value
    builtin("target_preference", "holds: no.main > no.embedded", "holds: no.main < no.embedded")
    assert stored > 0.6
    assert headline(entry).value == pytest.approx(1 - stored)


@pytest.mark.parametrize(("name", "new"), [("FIGURES_REVISION", 99), ("INTERVAL_METHOD", "wide")])
def test_new_definitions_retire_stored_and_cached_figures(entry, monkeypatch, name, new):
    assert headline(entry).ci != (0, 1)
    monkeypatch.setattr("rejoinder.tasks.metrics.intervals.interval_of", lambda statistic: (0.0, 1.0))
    assert headline(entry).ci != (0, 1), "the figures are cached"
    monkeypatch.setattr(figures, name, new)
    assert headline(entry).ci == (0, 1)


def test_a_damaged_cache_is_only_work_to_do_again(entry, fresh_cache):
    before = headline(entry)
    (cached,) = fresh_cache.glob("figures/*")
    cached.write_bytes(cached.read_bytes()[:50])
    assert headline(entry) == before


def test_a_corrected_kind_of_metric(entry, monkeypatch):
    assert headline(entry).value < 1
    monkeypatch.setattr(Holds, "revision", 2)
    monkeypatch.setattr(Holds, "item_values", lambda self, records, indices: (dict.fromkeys(self.items(indices), 1), 0))
    assert headline(entry).value == 1


def test_other_stimuli_are_another_task(entry, builtin):
    builtin("_rejection", " replied, ", " answered, ")
    assert "its scores are of other stimuli" in verdict(entry).reason


@pytest.mark.slow
def test_a_new_metric_and_a_new_task_in_the_suite_move_no_accepted_entry(published_data, builtin):
    before = standings(accepted_board())
    builtin("target_preference", "metrics:\n", f"metrics:\n{ADDED}")
    builtin("_standard", "tasks: [", "tasks: [final_appositive, ")
    assert len(catalog.load_suite("standard").tasks) == 7
    after = standings(accepted_board())
    assert (after.refused, after.places, after.overall) == ([], before.places, before.overall)
    assert len(after.places) >= 7


def test_a_run_from_before_a_correction_compares_with_one_from_after(cli, tmp_path, builtin):
    earlier = make_run(tmp_path / "earlier", tasks=[TARGET])
    builtin("target_preference", "holds: no.main > no.embedded", "holds: no.main < no.embedded")
    later = make_run(tmp_path / "later", tasks=[load_task(TARGET)])
    value = f"{read_run(later).result.tasks[TARGET].headline_value:.3f}"
    assert cli("compare", earlier, later).out.splitlines()[4].split()[:5] == [
        TARGET,
        "at_issue_no",
        value,
        value,
        "+0.000",
    ]
