"""The recipes of docs/task-files.md, run from their own code blocks."""

import csv
import json
from math import log, nan
from pathlib import Path

import manual
import pytest
from scipy.stats import zscore

from rejoinder.tasks import lint, load_task

FILES = manual.files("task-files")

# For each recipe: a scorer that does what the study hopes for, and the headline and n that it earns.
RECIPES = {
    "pairs": (lambda s: s.text == s.row["right"], 1, 3),
    "attraction": (lambda s: " is " in s.text, 1, 2),
    "gaps": (lambda s: -len(s.text), len("the cake " + "the box ") / 2, 2),
    "replies": (lambda s: s.text == s.row["reply"], 1, 2),
    "labels": (lambda s: ("lunch" in s.text) == s.text.endswith("yes."), 1, 2),
    "rated": (lambda s: -int(s.item), 1, 3),
    "causes": (lambda s: int(s.row["chose_subject"]) * (" he " in s.text), 1, 3),
}
# For each recipe with raw files, the ratings of each text, worked out from the page's tables without a query.
RAW_RECIPES = {
    "survey": {"I just had one.": [7, 6], "The bus was late.": [1], "I have a coat.": [5], "Owls hunt mice.": [2, 3]},
    "trimmed": {"Yes, please.": [5, 4], "I just had one.": [4], "The bus was late.": [1, 2]},
    "z_scores": {
        "Yes, please.": [zscore(given, ddof=1)[0] for given in ([5, 4, 1], [5, 2], [4, 3, 1])],
        "I just had one.": [zscore(given, ddof=1)[1] for given in ([5, 4, 1], [4, 3, 1])],
        "The bus was late.": [zscore(given, ddof=1)[-1] for given in ([5, 4, 1], [5, 2], [4, 3, 1])],
    },
    "cloze": {
        "She stirred her tea": [0.7],
        "She stirred her soup": [0.2],
        "He locked the door": [0.95],
        "He locked the gate": [0.05],
        "We fed the cat": [0.7],
        "We fed the dog": [0.3],
    },
    "scales": {"Please.": [5, 4], "Owls hunt.": [1], "A bit.": [4, 4]},
}


@pytest.fixture(autouse=True)
def in_the_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual.write_files("task-files")


def test_no_recipe_is_left_out():
    assert len(manual.blocks("task-files", "yaml")) == len(RECIPES) + len(RAW_RECIPES) + 2
    assert {Path(name).stem for name in FILES if name.endswith(".yaml")} == {*RECIPES, *RAW_RECIPES, "reading", "lab"}


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_is_clean_and_measures_what_it_says(cli, name):
    checked = cli("tasks", "check", f"{name}.yaml")
    assert checked.out.endswith("No problems found.\n") and not checked.err
    score, value, n = RECIPES[name]
    task = load_task(f"{name}.yaml")
    headline = task.metrics[task.headline].summary([{"score": float(score(stimulus))} for stimulus in task.stimuli])
    assert (headline["value"], headline["n"]) == (value, n)


def test_the_recipes_run(cli, tiny_causal):
    tasks = ",".join(f"{name}.yaml" for name in RECIPES)
    assert cli("run", tiny_causal, "--suite", "lab.yaml", "--tasks", tasks, "--out", "run").code == 0
    result = json.loads(Path("run/result.json").read_text())
    assert set(result["tasks"]) == set(RECIPES)
    assert set(result["overall"]) == {"lab", "lab.grammar", "lab.dialogue"}


@pytest.mark.parametrize("name", RAW_RECIPES)
def test_a_recipe_for_raw_files_gives_each_text_its_ratings(name):
    task = load_task(f"{name}.yaml")
    found = {stimulus.text: sorted(stimulus.ratings) for stimulus in task.stimuli}
    assert found == {text: pytest.approx(sorted(ratings)) for text, ratings in RAW_RECIPES[name].items()}
    assert lint(task) == []


def test_the_recipe_for_readers_keeps_a_word_that_has_no_time_left():
    found = {word.text: word.number_in("log_rt") for word in load_task("reading.yaml").stimuli}
    expected = {"Owls": (log(310) + log(290)) / 2, "hunt.": log(420), "Moles": log(350), "dig.": nan}
    assert found == pytest.approx(expected, nan_ok=True)


def test_raw_files_and_their_tidy_twin_are_one_task():
    rows = [
        (1, "related", "Tea?", "I just had one.", "[6, 7]"),
        (1, "unrelated", "Tea?", "The bus was late.", 1),
        (2, "related", "Cold?", "I have a coat.", 5),
        (2, "unrelated", "Cold?", "Owls hunt mice.", "[3, 2]"),
    ]
    with Path("tidy.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("item", "condition", "question", "reply", "rating"), *rows])
    Path("tidy.yaml").write_text("extends: survey.yaml\ndata: tidy.csv\ntables: ~\nprepare: ~\nratings: rating\n")
    assert load_task("tidy.yaml").hash == load_task("survey.yaml").hash
