"""Tasks whose observations are words, and the regression on their surprisal."""

import csv
import io
import re

import numpy as np
import pytest
from homemade import save
from studies import replace_in, reverse_rows
from wordfreq import zipf_frequency

import rejoinder
from rejoinder import Score, TaskError
from rejoinder.leaderboard import read_run
from rejoinder.leaderboard.board.records import checked_records
from rejoinder.tasks import MODEL_KINDS, draw, lint, load_named, load_task, needs_of, why_not_applicable
from rejoinder.tasks.sources.published.manifest import listed

TASK = """
data: times.csv
item: text
words: {word: word, order: n}
metrics:
  gain:
    regression: {outcome: rt, language: en, controls: noise}
    where: {keep: 1}
    by: half
    chance: 0
"""
WORDS = ("the", "dog", "barked", "at", "night", "None", "-", "harpsichord", "said", "no")
TEXTS, LENGTH = 8, 25


def surprisal_of(before, word):
    return 10 * draw(before, word) / 2**64


class Bigrams:
    kind = "causal"

    def __init__(self, name):
        self.name = self.fingerprint = name

    def score(self, requests):
        for request in requests:
            words = list(re.finditer(r"\S+", request.text))
            pairs = zip(["", *(word[0] for word in words)], words, strict=False)
            yield Score([-surprisal_of(before, word[0]) for before, word in pairs], [w.span() for w in words])


@pytest.fixture
def study(tmp_path):
    random, lines = np.random.RandomState(0), ["text,n,word,rt,noise,keep,half"]
    for text in range(TEXTS):
        before = ""
        for n in range(1, LENGTH + 1):
            word = WORDS[random.randint(len(WORDS))]
            rt = "" if n == 7 else 300 + 9 * surprisal_of(before, word) + 4 * len(word) + random.normal(0, 20)
            lines.append(f"{text},{n},{word},{rt},{random.normal(0, 1e7)},{int(n != 11)},{text % 2}")
            before = word
    (tmp_path / "times.csv").write_text("\n".join(lines) + "\n")
    (tmp_path / "times.yaml").write_text(TASK)
    return tmp_path / "times.yaml"


def test_the_gain_is_that_of_two_regressions_with_each_text_held_out(study):
    rows = list(csv.DictReader(io.StringIO(study.with_suffix(".csv").read_text())))
    data = []
    for index, row in enumerate(rows):
        if row["n"] in ("1", "7", "11"):
            continue
        previous = rows[index - 1]
        earlier = "" if row["n"] == "2" else rows[index - 2]["word"]
        controls = [[len(r["word"]), zipf_frequency(r["word"], "en"), float(r["noise"]) / 1e7] for r in (row, previous)]
        surprisals = [surprisal_of(previous["word"], row["word"]), surprisal_of(earlier, previous["word"])]
        data.append([int(row["text"]), float(row["rt"]), 1, int(row["n"]), *controls[0], *controls[1], *surprisals])
    data = np.array(data)
    texts, times, gains = data[:, 0], data[:, 1], np.zeros(len(data))
    for sign, design in ((1, data[:, 2:]), (-1, data[:, 2:-2])):
        for text in range(TEXTS):
            test = texts == text
            weights, (squares,), *_ = np.linalg.lstsq(design[~test], times[~test])
            variance = squares / (~test).sum()
            gains[test] -= sign * (np.log(variance) + (times[test] - design[test] @ weights) ** 2 / variance) / 2
    found = rejoinder.evaluate(Bigrams("knows"), tasks=study)["tasks"]["times"]["metrics"]["gain"]
    assert (found["value"], found["n"]) == (pytest.approx(gains.mean(), abs=1e-7), TEXTS * (LENGTH - 3))
    assert found["by"]["half"]["1"]["value"] == pytest.approx(gains[texts % 2 == 1].mean(), abs=1e-7)
    assert found["ci"][0] > 0.1


def test_a_run_is_checked_compared_exported_and_reported(cli, study, tmp_path):
    save(tmp_path / "model", max_position_embeddings=32)
    assert cli("run", tmp_path / "model", "--tasks", study, "--out", tmp_path / "a").code == 0
    rejoinder.evaluate(Bigrams("knows"), tasks=study, out=tmp_path / "b")
    assert len(checked_records(read_run(tmp_path / "a"), {"times": load_task(study)})["times"]) == TEXTS * LENGTH
    compared = cli("compare", tmp_path / "a", tmp_path / "b")
    assert (compared.code, "gain" in compared.out) == (0, True)

    expected = rejoinder.table_surprisal(tmp_path / "model", study.with_suffix(".csv"), word="word", group="text")
    exported = list(csv.DictReader(io.StringIO(cli("export", tmp_path / "a").out)))
    assert [-float(row["score"]) for row in exported] == pytest.approx([row["surprisal"] for row in expected], abs=1e-3)
    tokens = list(csv.DictReader(io.StringIO(cli("export", tmp_path / "a", "--per", "token").out)))
    assert "".join(row["token"].lstrip("'") for row in tokens) == "".join(row["word"] for row in expected)

    reported = cli("report", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "report.html")
    assert (reported.code, "Warning" in reported.err) == (0, False)
    assert "No problems found" in cli("tasks", "check", study, "--model", tmp_path / "model").out
    assert cli("run", tmp_path / "model", "--tasks", study, "--dry-run", "--no-cache").code == 0


def test_a_run_of_a_built_in_reading_task_verifies(cli, published_data, tmp_path):
    rejoinder.evaluate(Bigrams("a"), tasks="reading_devarda", out=tmp_path)
    assert "1 verified, 0 refused" in cli("verify", tmp_path).out


@pytest.mark.parametrize(("key", "correction"), [("", True), (", word_boundary: false", False)])
def test_a_task_gets_the_word_boundary_correction_by_default(cli, study, tmp_path, key, correction):
    save(tmp_path / "model")
    model = rejoinder.load(tmp_path / "model")
    replace_in(study, "order: n", f"order: n{key}")
    rejoinder.evaluate(model, tasks=study, out=tmp_path / "run")
    said = " ".join(cli("methods", tmp_path / "run").out.split())
    assert f"{'with' if correction else 'without'} a correction for the word boundary" in said
    expected = rejoinder.table_surprisal(
        model, study.with_suffix(".csv"), word="word", group="text", word_boundary=correction
    )
    found = [-line["score"] for line in read_run(tmp_path / "run").lines["times"]]
    assert found == pytest.approx([row["surprisal"] for row in expected], abs=1e-3)


def test_one_text_gives_no_figure(study):
    assert rejoinder.evaluate(Bigrams("a"), tasks=study, limit=1)["tasks"]["times"]["metrics"]["gain"]["value"] is None


def test_the_hashes_follow_the_data_and_not_its_order(study):
    first, sheet = load_task(study), study.with_suffix(".csv")
    assert lint(first) == []
    reverse_rows(sheet)
    assert load_task(study).hash == first.hash
    replace_in(sheet, ",,", ",333,")
    assert (load_task(study).hash == first.hash, load_task(study).scoring_hash) == (False, first.scoring_hash)
    replace_in(study, "order: n", "order: n, joiner: ''")
    assert load_task(study).scoring_hash != first.scoring_hash


def test_only_a_causal_model_can_do_it(study):
    needs = needs_of(load_task(study).spec)
    assert [name for name, kind in MODEL_KINDS.items() if not why_not_applicable(needs, kind)] == ["causal"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("item: text", "", "`item` must name"),
        ("item: text", "item: text\nscore: total", "`score` does not go with `words`"),
        ("item: text", "item: text\nwhere: {keep: 1}", "takes words out of item 0"),
        ("item: text", "item: text\nwhere: {text: 3, half: 1}", "two or more items"),
        ("item: text", "item: text\ncluster: keep", "two values of 'keep'"),
        ("item: text", "item: half", "has the same place in its text"),
        ("outcome: rt", "outcome: rts", "Did you mean 'rt'"),
        ("outcome: rt", "outcome: word", "is not a number"),
        ("outcome: rt", "outcome: keep", "the same for every word"),
        ("language: en", "language: english", "no frequencies for the language"),
        (", language: en, controls: noise", "", "needs word frequency"),
        ("metrics:", "metrics:\n  other: {top: 1}", "are regressions"),
    ],
)
def test_mistakes(study, old, new, message):
    replace_in(study, old, new)
    with pytest.raises(TaskError, match=message):
        load_task(study)


def test_the_published_words_are_the_texts_that_people_read(published_data):
    with (published_data / "devarda2023" / "all_measures.csv").open(encoding="utf-8", newline="") as file:
        published = list(csv.DictReader(file))
    words = [word for word in load_task("reading_devarda").stimuli if word.row["first_pass"]]
    assert sorted((word.passage.text, word.text, word.row["first_pass"]) for word in words) == sorted(
        (row["sentence"], row["word"], row["RTfirstpass"]) for row in published
    )
    assert listed("devarda2023")[0].url.endswith("e931fc/all_measures.csv")
    stories = load_named("naturalstories").rows
    assert (len(stories), len({row["story"] for row in stories})) == (10256, 10)
    assert [row["word"] for row in stories[:3]] == ["If", "you", "were"]
