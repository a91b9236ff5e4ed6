"""`--suite all` leaves out a task with an item that the model cannot score. Any other choice of tasks is refused."""

from dataclasses import replace

import pytest
from studies import Seeded

import rejoinder
from rejoinder import ModelError
from rejoinder.engine import selection
from rejoinder.engine.cached_model import model_for
from rejoinder.engine.dry_run import estimate
from rejoinder.tasks import find_task

POSSIBLE, IMPOSSIBLE = "bundled_target_preference", "pragmatics_as_published"


@pytest.fixture
def two_tasks(monkeypatch, published_data):
    """The second has no start token, which an adapter of one's own cannot be told."""
    monkeypatch.setattr(selection, "_all_files", lambda *_: [find_task(IMPOSSIBLE), find_task(POSSIBLE)])
    real = selection.load_suite
    monkeypatch.setattr(selection, "load_suite", lambda name: replace(real(name), overall={}, included=()))


def test_the_other_tasks_are_scored_and_can_be_submitted(cli, two_tasks, tmp_path):
    for _ in ("scored", "cached"):
        result = rejoinder.evaluate(Seeded("all"), suite="all", out=tmp_path / "run")
        assert list(result["tasks"]) == [POSSIBLE]
        assert result["not_applicable"][IMPOSSIBLE].startswith(f"this model cannot score {IMPOSSIBLE}, item ")
    for _ in ("new", "merged"):
        assert cli("submit", tmp_path / "run", "--board", tmp_path / "board", "--trained-on", "no", "--add").code == 0
    assert cli("verify", tmp_path / "board").code == 0

    rows = estimate(model_for(Seeded("all"), None, {}, cache=False), selection.select(suite="all", limit=2))
    assert [row["task"] for row in rows] == [POSSIBLE, "all, sharing work"]


def test_a_task_that_was_asked_for_is_refused(two_tasks):
    with pytest.raises(ModelError, match=f"Cannot score {IMPOSSIBLE}, item "):
        rejoinder.evaluate(Seeded("all"), tasks=[IMPOSSIBLE, POSSIBLE], limit=2)


class Straddling(Seeded):
    """Has every slot inside a token, however wide it is."""

    def score(self, requests):
        for request, score in zip(requests, super().score(requests), strict=True):
            yield score._replace(straddling_tokens=int(request.span is not None))


def test_a_slot_that_cannot_be_widened_leaves_out_its_task(two_tasks, monkeypatch):
    monkeypatch.setattr(selection, "_all_files", lambda *_: [find_task("implicit_causality_es"), find_task(POSSIBLE)])
    result = rejoinder.evaluate(Straddling("straddling"), suite="all", limit=2)
    assert list(result["tasks"]) == [POSSIBLE]
    assert "inside one of this model's tokens" in result["not_applicable"]["implicit_causality_es"]


def test_a_probe_with_too_few_items_is_left_out(two_tasks, monkeypatch, tiny_causal):
    monkeypatch.setattr(selection, "_all_files", lambda *_: [find_task("clause_probe"), find_task(POSSIBLE)])
    result = rejoinder.evaluate(tiny_causal, suite="all", limit=1)
    assert list(result["tasks"]) == [POSSIBLE] and "too few different items" in result["not_applicable"]["clause_probe"]
