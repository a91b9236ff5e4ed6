"""Our scores on the built-in tasks against the bert-base-uncased outputs that their authors published."""

import csv
import math

import pytest

from rejoinder.engine.cached_model import CachedModel
from rejoinder.engine.score_table import score_stimuli
from rejoinder.model_adapters import Options
from rejoinder.tasks import load_task

pytestmark = pytest.mark.downloads


@pytest.fixture(scope="module")
def bert(published_data):
    return CachedModel("google-bert/bert-base-uncased", None, Options(), cache=False)


def published(folder, name):
    with (folder / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_implicit_causality(bert, published_data):
    theirs = {
        row["sent"]: row["score_bert"] for row in published(published_data, "implicit_causality/IC_mismatch_EN.csv")
    }
    task = load_task("implicit_causality").limited(15)
    ours = [math.exp(record["score"]) for record in score_stimuli(task, task.stimuli, bert)]
    assert ours == pytest.approx([float(theirs[stimulus.text]) for stimulus in task.stimuli], abs=1e-4)


def test_some(bert, published_data):
    """They replaced every substring "some", and always with a comma. Where that makes no difference, we agree."""
    theirs = {row["Item"]: row for row in published(published_data, "scalar/bert-base-uncased_all.csv")}
    task = load_task("scalar_implicature").limited(40)
    stimuli = [
        stimulus
        for stimulus in task.stimuli
        if stimulus.condition == ("whole", "not_all") and stimulus.text.count("some") == 1 and stimulus.row["comma"]
    ]
    ours = [-record["score"] for record in score_stimuli(task, stimuli, bert)]
    assert len(ours) > 30
    assert ours == pytest.approx([float(theirs[s.item]["surprisal_at_strong"]) for s in stimuli], abs=1e-3)
