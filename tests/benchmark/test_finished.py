"""A repeated run recalls its figures, but only if nothing that they depend on has changed."""

import json
from itertools import count

import pytest
from counting_model import Counting
from studies import Seeded, replace_in, write_study

import rejoinder
from rejoinder import evaluation, finished

FILES = {
    "study.yaml": """
data: items.csv
text: "{{person}} {{verb}} here."
conditions: {verb: [is, are]}
score: sentence_total
metrics:
  agrees: {holds: is > are, chance: 0.5, human: 0.9, by: [group]}
""",
    "items.csv": "person,group\nAnn,a\nBob,a\nCy,b\nDi,b\nEd,b\n",
}


@pytest.fixture
def run(tmp_path, fresh_cache):
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    folders = (tmp_path / f"run{number}" for number in count())

    def files_and_result(model=None, **settings):
        out = next(folders)
        result = rejoinder.evaluate(model or Counting(), tasks=tmp_path / "study.yaml", out=out, **settings)
        return (out / "items.jsonl").read_bytes(), (out / "tokens.jsonl").read_bytes(), result | {"created": None}

    return files_and_result


@pytest.fixture
def summaries(monkeypatch):
    made, summarize = [], evaluation.task_result
    monkeypatch.setattr(
        evaluation, "task_result", lambda *given, **more: made.append(given) or summarize(*given, **more)
    )
    return made


def test_a_repeated_run_is_the_same_and_computes_nothing(run, summaries):
    assert run() == run()
    assert len(summaries) == 1


def test_changed_code_computes_the_figures_again_from_cached_scores(run, summaries, monkeypatch):
    run()
    monkeypatch.setattr(finished, "_code_hash", lambda: "other")
    run(model := Counting())
    assert (len(summaries), model.asked) == (2, [])


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("study.yaml", "human: 0.9", "human: 0.8"),
        ("study.yaml", "is > are", "are > is"),
        ("study.yaml", "score:", "name: renamed\nscore:"),
        ("items.csv", ",b", ",c"),
        ("items.csv", "Ann", "Eve"),
    ],
)
def test_an_edit_shows_in_the_next_run(run, tmp_path, file, old, new):
    before = run()
    (tmp_path / file).write_text(FILES[file].replace(old, new))
    assert before != run() == run(cache=False)


def test_limits_are_told_apart(run):
    assert [run(limit=limit)[2]["tasks"]["study"]["items"] for limit in (2, 3, None)] == [2, 3, 5]


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_several_models_are_run_again_after_two_labels_are_swapped(cli, tmp_path, command):
    def breakdown():
        done = cli(
            command, "seeded:one", "seeded:two", "--tasks", tmp_path / "agreement.yaml", "--out", tmp_path / "out"
        )
        (result,) = tmp_path.glob("out/seeded-one-*/result.json")
        groups = json.loads(result.read_bytes())["tasks"]["agreement"]["metrics"]["agrees"]["by"]["group"]
        return done.err.count("done already"), groups["a"]["value"], groups["b"]["value"]

    rejoinder.register_adapter("seeded", Seeded)
    write_study(tmp_path)
    skipped, a, b = breakdown()
    assert skipped == 0 and a != b
    assert breakdown() == (2, a, b)
    for old, new in ((",a\n", ",c\n"), (",b\n", ",a\n"), (",c\n", ",b\n")):
        replace_in(tmp_path / "agreement.csv", old, new)
    assert breakdown() == (0, b, a)
