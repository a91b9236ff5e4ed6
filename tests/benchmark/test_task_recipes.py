"""The recipes of docs/task-files.md, run from their own code blocks."""

import json
import re
from pathlib import Path

import pytest

from rejoinder.tasks import load_task

PAGE = (Path(__file__).parents[2] / "docs" / "task-files.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^`([\w.]+)`\n\n```\w+\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))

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


@pytest.fixture(autouse=True)
def in_the_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).write_text(content, encoding="utf-8")


def test_no_recipe_is_left_out():
    assert PAGE.count("```yaml") == len(RECIPES) + 1
    assert {Path(name).stem for name in FILES if name.endswith(".yaml")} == {*RECIPES, "lab"}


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
