"""SyntaxGym's suites and BLiMP's folder as their authors wrote them, against a plain computation."""

import csv
import json
import math
import re
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from syntaxgym_suites import write_suite
from tiny_models import GPT2, causal_logprobs, save_tiny
from transformers import AutoModelForCausalLM, AutoTokenizer

import rejoinder

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def brought(published_data, name):
    """`rejoinder data fetch` does not download these, so they may be absent in CI too."""
    if not (published_data / name).is_dir():
        pytest.skip(f"needs the authors' files in {published_data / name}")
    return published_data / name


class Plain:
    def __init__(self, name):
        self.model = AutoModelForCausalLM.from_pretrained(name).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(name)

    def bits(self, pieces):
        """Each piece's surprisal, from one pass over the pieces' own tokens."""
        tokens = [self.tokenizer.encode(piece, add_special_tokens=False) for piece in pieces]
        ids = [self.tokenizer.bos_token_id, *(token for piece in tokens for token in piece)]
        logprobs = iter(causal_logprobs(self.model, ids))
        return [-sum(next(logprobs) for _ in piece) / math.log(2) for piece in tokens]

    def regions(self, suite):
        found = {}
        for item in suite["items"]:
            for condition in item["conditions"]:
                pieces = []
                for region in condition["regions"]:
                    text = region["content"].strip()
                    pieces.append(f" {text}" if text and any(pieces) else text)
                for number, bits in enumerate(self.bits(pieces), 1):
                    found[item["item_number"], condition["condition_name"], number] = bits
        return found


def holds(formula, item, bits):
    """By Python's own arithmetic. Each comparison in these suites is in brackets or alone."""
    filled = re.sub(r"\((\d+);%(.+?)%\)", lambda found: f"{bits[item, found[2], int(found[1])]:.12f}", formula)
    filled = re.sub(r"([\d.]+) *= *([\d.]+)", r"abs(\1 - \2) <= 0.001 + 0.00001 * \2", filled)
    return eval(filled.replace("[", "(").replace("]", ")"))


def check_against_plain(model, files):
    rejoinder.evaluate(str(model), tasks=files, out="run")
    result = json.loads(Path("run/result.json").read_text())
    lines = [json.loads(line) for line in Path("run/items.jsonl").read_text().splitlines()]
    plain = Plain(model)
    for file in files:
        suite = json.loads(file.read_text())
        name = suite["meta"]["name"].replace(" ", "_")
        bits = plain.regions(suite)
        own = [line for line in lines if line["task"] == name]
        keys = [(int(s["item"]), s["conditions"]["condition_name"], s["conditions"]["region"]) for s in own]
        expected = [bits[item, condition, int(region.split("_")[0])] for item, condition, region in keys]
        assert own and [-line["score"] / math.log(2) for line in own] == pytest.approx(expected, abs=1e-3)
        outcomes = [
            all(holds(prediction["formula"], item["item_number"], bits) for prediction in suite["predictions"])
            for item in suite["items"]
        ]
        accuracy = result["tasks"][name]["metrics"]["accuracy"]
        assert (accuracy["value"], accuracy["n"]) == pytest.approx((sum(outcomes) / len(outcomes), len(outcomes))), name


def test_a_suite_of_our_own(tiny_causal):
    check_against_plain(tiny_causal, [write_suite(Path("s.json"), "(2;%bare%) + (4;%bare%) < (4;%with-comma%)")])


@pytest.mark.slow
def test_every_published_suite_with_a_tiny_model(published_data, tiny_causal):
    check_against_plain(tiny_causal, sorted(brought(published_data, "syntaxgym").glob("*.json")))


@pytest.mark.slow
@pytest.mark.downloads
def test_a_sample_of_the_published_suites_with_distilgpt2(published_data):
    files = []
    for name in ("cleft", "fgd_hierarchy", "npz_ambig", "subordination"):
        suite = json.loads((brought(published_data, "syntaxgym") / f"{name}.json").read_text())
        files.append(Path(f"{name}.json"))
        files[-1].write_text(json.dumps(suite | {"items": suite["items"][:3]}))
    check_against_plain(GPT2, files)


def test_blimp_by_phenomenon(published_data, tiny_causal):
    shutil.copy(EXAMPLES / "blimp.yaml", ".")
    Path("blimp").mkdir()
    plain = Plain(tiny_causal)
    wins = {}
    for file in brought(published_data, "blimp").glob("*.jsonl"):
        lines = file.read_text().splitlines()[:10]
        Path("blimp", file.name).write_text("\n".join(lines))
        for pair in map(json.loads, lines):
            is_right = plain.bits([pair["sentence_good"]]) < plain.bits([pair["sentence_bad"]])
            wins.setdefault(pair["linguistics_term"], []).append(is_right)
    rejoinder.evaluate(str(tiny_causal), tasks="blimp.yaml", out="run")
    table = json.loads(Path("run/result.json").read_text())["tasks"]["blimp"]["metrics"]["accuracy"]["by"]
    found = {name: cell["value"] for name, cell in table["linguistics_term"].items()}
    assert found == pytest.approx({name: sum(own) / len(own) for name, own in wins.items()})


@pytest.mark.slow
def test_every_command_takes_a_suite(cli, tiny_causal, tmp_path):
    def ok(*arguments):
        finished = cli(*arguments)
        assert finished.code == 0, finished
        return finished.out

    Path("study").mkdir()
    suite = write_suite(Path("study/s.json"), "(2;%bare%) + (4;%bare%) < (2;%with-comma%) + (4;%with-comma%)")
    assert "As Ann called [,] the nurse [left]" in ok("tasks", "check", suite, "--model", tiny_causal)
    assert "accuracy (headline): predictions (2;%bare%)" in ok("tasks", "show", suite)
    ok("run", tiny_causal, "--tasks", suite, "--out", "study/a")
    ok("run", save_tiny(tmp_path / "masked", masked=True), "--tasks", suite, "--out", "study/b")
    Path("study").rename("moved")

    ok("export", "moved/a", "--out", "rows.csv")
    with Path("rows.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 8 * 2 * 2
    assert (rows[0]["condition"], rows[0]["text"]) == ("bare.2_comma", "As Ann called the nurse left")
    assert (float(rows[0]["score"]), rows[0]["tokens"]) == (0, "0")
    ok("export", "moved/a", "--per", "token", "--out", "tokens.csv")
    assert "garden_path" in ok("compare", "moved/a", "moved/b")
    ok("report", "moved/a", "moved/b", "--out", "report.html")
    assert "garden_path" in Path("report.html").read_text(encoding="utf-8")

    ok("leaderboard", "new", "board", "--tasks", "moved/s.json")
    ok("submit", "moved/a", "--board", "board")
    assert "causal" in ok("leaderboard", "show", "--board", "board")
    ok("leaderboard", "build", "--board", "board", "--out", "site")

    items, result = Path("moved/b/items.jsonl"), Path("moved/b/result.json")
    honest = sha256(items.read_bytes()).hexdigest()
    items.write_text(re.sub(r'"score": ?0.0, ?"tokens": ?0', '"score": -1.0, "tokens": 1', items.read_text()))
    result.write_text(result.read_text().replace(honest, sha256(items.read_bytes()).hexdigest()))
    assert "an empty slot has a score" in cli("submit", "moved/b", "--board", "board").err
