"""Our answers to Hu et al.'s prompts against the distributions that they published."""

import ast
import csv

import pytest

from rejoinder.engine.cached_model import CachedModel
from rejoinder.engine.score_table import score_stimuli
from rejoinder.model_adapters import Options
from rejoinder.tasks import by_question, load_task

pytestmark = pytest.mark.usefixtures("published_data")

NAMES = {"CoherenceInference": "coherence", "IndirectSpeech": "indirect_speech"}


def published(folder, model):
    """By item and order."""
    rows = {}
    for path in sorted((folder / "hu2023/model_data").glob(f"*_{model}_seed*.csv")):
        phenomenon = path.name.partition("_")[0]
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                rows[f"{NAMES.get(phenomenon, phenomenon.lower())}_{row['item_id']}", row["seed"]] = row
    if not rows:
        pytest.skip("needs the authors' hu2023/model_data in the data folder")
    return rows


def test_the_prompts_are_theirs_to_the_character(published_data):
    theirs = {key: row["prompt"] for key, row in published(published_data, "gpt2").items()}
    task = load_task("pragmatics_as_published")
    assert {(s.item, s.condition[0]): s.context[0] for s in task.stimuli} == theirs


# They ran in float16.
@pytest.mark.downloads
@pytest.mark.slow
@pytest.mark.parametrize(("model", "tolerance"), [("openai-community/gpt2", 0.01), ("google/flan-t5-base", 0.001)])
def test_their_distributions(published_data, model, tolerance):
    theirs = published(published_data, model.partition("/")[2])
    task = load_task("pragmatics_as_published")
    # One prompt of each phenomenon.
    questions = {task.stimuli[options[0]].row["phenomenon"]: options for options in by_question(task.stimuli)}
    stimuli = [task.stimuli[index] for options in questions.values() for index in options]
    records = score_stimuli(task, stimuli, CachedModel(model, None, Options(), cache=False))
    expected = [ast.literal_eval(theirs[s.item, s.condition[0]]["distribution"])[s.condition[1]] for s in stimuli]
    assert len(stimuli) == 28
    assert [record["score"] for record in records] == pytest.approx(expected, abs=tolerance)


def test_people_get_what_the_paper_reports():
    task = load_task("pragmatics")
    figures = task.metrics["people_accuracy"].summary([])["by"]["phenomenon"]
    values = [figure["value"] for figure in figures.values()]
    # The lowest is 0.80 with the one item on maxims that has no prompt.
    assert (len(values), round(min(values), 2), round(max(values), 2)) == (7, 0.81, 0.92)
    assert {len(stimulus.ratings) for stimulus in task.stimuli} == {374}


def test_the_rotated_task_has_the_same_options_and_answers():
    def options(task):
        found = {}
        for stimulus, is_correct in zip(task.stimuli, task.metrics["accuracy"].correct, strict=True):
            found.setdefault(stimulus.item, set()).add((stimulus.text.strip(), is_correct))
        return found

    assert options(load_task("pragmatics")) == options(load_task("pragmatics_as_published"))
