"""A study with `prepare`, from its raw files to a board."""

import csv
import gzip
import json
import re
from collections import Counter
from pathlib import Path

import pytest
import torch
from scipy.stats import spearmanr
from studies import Seeded, replace_in, reverse_rows
from tiny_models import causal_logprobs
from transformers import AutoModelForCausalLM, AutoTokenizer

import rejoinder
from rejoinder.tasks import load_task

TASK = """data: items.csv
tables: {answers: answers}
prepare: |
  SELECT item, text, who, rating FROM data JOIN answers USING (item) WHERE who <> 'participant-77'
item: item
text: '{{text}}'
ratings: {columns: rating, rater: who}
score: sentence_total
metrics: {r: {compute: spearman, chance: 0}}
"""


def test_a_run_reaches_a_board_and_names_no_participant(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("answers").mkdir()
    Path("items.csv").write_text("item,text\n" + "".join(f"{n},Text {n}.\n" for n in range(12)))
    for person in (75, 76, 77):
        rows = "".join(f"participant-{person},{n},{n * person % 7}\n" for n in range(12))
        Path(f"answers/participant-{person}.csv").write_text(f"who,item,rating\n{rows}")
    Path("study.yaml").write_text(TASK)
    Path("lab.yaml").write_text("tasks: [study.yaml]\noverall: [study]\n")
    rejoinder.evaluate(Seeded("prepared"), suite="lab.yaml", out="run", progress=False)

    reverse_rows(Path("answers/participant-75.csv"))
    for command in (
        "report run --out run/report.html",
        "leaderboard new board --suite lab.yaml",
        "submit run --board board",
        "verify board --board board",
        "leaderboard build --board board --out site",
    ):
        done = cli(*command.split())
        assert done.code == 0, done
    written = [path for folder in ("run", "board", "site") for path in Path(folder).rglob("*") if path.is_file()]
    assert {"result.json", "report.html", "items.jsonl.gz", "index.html"} <= {path.name for path in written}
    for path in written:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert b"participant-" not in content, path

    assert "is an input" in cli("export", "run", "--out", "answers/participant-76.csv").err
    replace_in(Path("study.yaml"), "WHERE", "WHERE item <> '3' AND")
    assert "has changed" in cli("export", "run").err


def test_an_export_of_items_names_no_participant_where_each_text_has_one(cli, tmp_path):
    (tmp_path / "a.csv").write_text("item,text,who,rating\n" + "".join(f"{n},A {n}.,person{n},{n}\n" for n in range(4)))
    (tmp_path / "a.yaml").write_text("data: a.csv\n" + TASK[TASK.index("item: item") :])
    rejoinder.evaluate(Seeded("one rater"), tasks=tmp_path / "a.yaml", out=tmp_path / "run", progress=False)
    exported = cli("export", tmp_path / "run").out
    assert "data_text" in exported and "person" not in exported


@pytest.mark.downloads
@pytest.mark.slow
def test_the_cloze_recipe_on_peelle_et_als_norms(published_data, tmp_path):
    norms = published_data / "peelle2020" / "output.tsv"
    if not norms.is_file():
        pytest.skip("needs Peelle et al.'s output.tsv in the data folder's peelle2020/")
    page = (Path(__file__).parents[2] / "docs" / "task-files.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"```yaml\ndata: cloze.csv\n(.*?)```", page, re.DOTALL)
    (tmp_path / "cloze.yaml").write_text(f"data: {json.dumps(str(norms))}\n{recipe}")
    shares = Counter()
    with norms.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            for number in range(1, 69):
                answer = (row[f"Answer_{number}"] or "").strip()
                if answer not in ("", "No Response"):
                    shares[row["Question"].strip(), answer] += float(row[f"Percent_of_Responses_{number}"])
    task = load_task(tmp_path / "cloze.yaml")
    assert {(s.row["question"], s.row["answer"]): s.ratings[0] for s in task.stimuli} == pytest.approx(dict(shares))

    name = "distilbert/distilgpt2"
    model, tokenizer = AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    sample = [(stimulus.row["question"], stimulus.row["answer"]) for stimulus in task.limited(30).stimuli]
    logprobs = []
    for question, answer in sample:
        opening = tokenizer(question.partition("__")[0].strip()).input_ids
        ids = [tokenizer.bos_token_id, *opening, *tokenizer(f" {answer}").input_ids]
        with torch.no_grad():
            logprobs.append(sum(causal_logprobs(model, ids)[len(opening) :]))
    expected = spearmanr(logprobs, [round(shares[pair], 9) for pair in sample]).statistic
    result = rejoinder.evaluate(model, tokenizer=tokenizer, tasks=tmp_path / "cloze.yaml", limit=30, progress=False)
    assert result["tasks"]["cloze"]["metrics"]["alignment"]["value"] == pytest.approx(expected, abs=1e-6)
