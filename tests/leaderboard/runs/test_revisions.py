"""Whose stored scores are in doubt."""

from pathlib import Path

import pytest

from rejoinder.leaderboard import read_run
from rejoinder.leaderboard.runs.revisions import doubt_of

RESULTS = Path(__file__).parents[3] / "leaderboard" / "results"


@pytest.mark.parametrize(
    ("architecture", "revision", "is_doubted"),
    [("roberta", 2, False), ("gpt_bert", 2, True), ("llama", 2, True), ("gpt_bert", 3, False)],
)
def test_a_masked_model_that_needed_its_own_code_is_doubted_before_revision_3(architecture, revision, is_doubted):
    result = read_run(next(RESULTS.glob("distilroberta-base-*"))).result
    tasks = {name: task.model_copy(update={"carried_from": None}) for name, task in result.tasks.items()}
    model = result.model.model_copy(update={"architecture": architecture})
    doubt = doubt_of(result.model_copy(update={"model": model, "tasks": tasks, "scoring_revision": revision}))
    assert ("code of their own" in (doubt or "")) == is_doubted
