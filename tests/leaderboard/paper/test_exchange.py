"""`rejoinder export --format`, read back by the formats' own schema and reader."""

import json

import jsonschema
import pytest
from huggingface_hub import ModelCard
from studies import Seeded, write_study
from synthetic_runs import edit_json

import rejoinder


@pytest.fixture
def run(tmp_path):
    """Its folder, and the figures that it was written with, which are then falsified in the file."""
    study, folder = write_study(tmp_path), tmp_path / "run"
    result = rejoinder.evaluate(Seeded(f"{tmp_path}/my: model"), suite=study / "study.yaml", limit=20, out=folder)
    edit_json(folder / "result.json", lambda stored: stored["tasks"]["choice"]["metrics"]["best"].update(value=0.987))
    figures = {name: task["metrics"][task["headline"]] for name, task in result["tasks"].items()}
    figures["overall.study"] = result["overall"]["study"]
    return folder, {name: (found["value"], *found["ci"]) for name, found in figures.items()}


def test_every_eval_ever(cli, run, published_data, tmp_path):
    schema = published_data / "every_eval_ever" / "eval.schema.json"
    if not schema.is_file():
        pytest.skip(f"needs {schema}, which `rejoinder data fetch` does not download")
    folder, expected = run
    assert cli("export", folder, "--format", "eee", "--out", tmp_path / "eee.json").code == 0
    text = (tmp_path / "eee.json").read_text()
    record = json.loads(text)
    jsonschema.validate(record, json.loads(schema.read_bytes()))
    found = {}
    for result in record["evaluation_results"]:
        score = result["score_details"]
        interval = score["uncertainty"]["confidence_interval"]
        found[result["source_data"]["dataset_name"]] = (score["score"], interval["lower"], interval["upper"])
        assert "PARTIAL" in score["details"]["cautions"]
    sizes = [result["score_details"]["uncertainty"].get("num_samples") for result in record["evaluation_results"]]
    assert sizes == [20, 20, None]
    assert found == expected and str(tmp_path) not in text


def test_a_model_card(cli, run):
    folder, expected = run
    card = ModelCard(cli("export", folder, "--format", "model-card").out).data
    assert card.model_name == "my: model"
    assert expected == {
        each.dataset_config: (each.metric_value, each.metric_args["ci95_low"], each.metric_args["ci95_high"])
        for each in card.eval_results
    }
    assert all("partial" in each.dataset_name for each in card.eval_results)


def test_what_would_lose_something_is_refused(cli, run, tmp_path):
    folder, _ = run
    (tmp_path / "README.md").write_text("My model.")
    assert "lose its text" in cli("export", folder, "--format", "model-card", "--out", tmp_path / "README.md").err
    assert "is an input" in cli("export", folder, "--format", "eee", "--out", folder / "result.json").err
    assert "takes one run" in cli("export", folder, folder, "--format", "eee").err
