"""The grid of models, and the tests of the paper's conclusions on it."""

import json
import math
import re
from collections import Counter

import numpy as np
import pytest
from brief_training import final_loss

from rejoinder.tasks import Scale, Statistic, statistics
from rejoinder.training.ablation import variants
from rejoinder.training.conclusions import conclusions_table, correlation_with_accuracy
from rejoinder.training.recipe import read_recipe

pytestmark = pytest.mark.downloads


def test_a_conclusion_holds_only_if_the_paired_test_says_so():
    def accuracy(hits):
        return Statistic.over(list(map(str, range(40))), statistics.mean(np.array(hits, float)), scale=Scale.SHARE)

    good, poor = accuracy([1] * 30 + [0] * 10), accuracy([1] * 10 + [0] * 30)
    cells = {"bi-mlp-frozen": good, "bi-linear-frozen": poor, "cross-mlp-frozen": poor, "cross-eos-mlp-frozen": poor}
    rows = [row.split("|") for row in conclusions_table({f"sbert-{k}": v for k, v in cells.items()}).splitlines()[2:]]
    assert [(row[1].strip(), row[3].strip(), row[5].strip()) for row in rows] == [
        ("Cross-encoding beats bi-encoding", "-0.500", "the reverse"),
        ("[eos] helps", "+0.000", "no difference found"),
        ("A bi-encoder needs a non-linear head", "+0.500", "holds"),
    ]
    table = conclusions_table({f"sbert-{k}": v for k, v in cells.items()}, failed=["sbert-cross-mlp-frozen"])
    verdicts = [row.split("|")[5].strip() for row in table.splitlines()[2:]]
    assert verdicts == ["the reverse (a model did not learn)", "no difference found (a model did not learn)", "holds"]


@pytest.mark.parametrize(
    ("agreements", "said"),
    [
        # rho = 1 - 6 * 4 / 210, and its z of 1.4016 has a margin of 1.96 * sqrt(1.3922 / 3).
        ([2, 1, 3, 4, 6, 5, math.nan], "6 models: 0.89 [0.07, 0.99]."),
        ([1, 2, 3, 4, 5], "5 models: 1.00, which has no interval. Chance gives 1 or -1 one time in 60."),
        ([1, 1, 1, 1, 1], "5 models: undefined."),
        ([1, 3, 2], "3 models: undefined."),
    ],
)
def test_the_correlation_over_a_grid_has_an_interval(agreements, said):
    assert correlation_with_accuracy("alignment", list(enumerate(agreements))).endswith(said)


def test_the_ablation_prints_the_papers_tables(train, tmp_path, tiny_bert, published_data):
    assert Counter(variant.encoder for variant in variants(read_recipe("ablation"))) == {"sbert": 12, "bert": 8}
    finished = train(
        "ablation", tmp_path, "--limit", 4, sbert=tiny_bert, bert=tiny_bert, steps=1, context_tokens=16, head_epochs=2
    )
    assert finished.code == 0
    rows = re.findall(r"^\| (\S+-encoder[^|]*?) *\|(.*)$", finished.out, flags=re.MULTILINE)
    assert [title for title, _ in rows] == [
        "Bi-encoder",
        "Cross-encoder",
        "Cross-encoder + [eos]",
        "Bi-encoder",
        "Cross-encoder + [eos]",
    ]
    last = json.loads((tmp_path / "runs" / "bert-cross-eos-mlp-unfrozen" / "result.json").read_text())
    assert (
        rows[-1][1].split("|")[3].split()[0]
        == f"{last['tasks']['response_selection']['metrics']['r10_at_1']['value']:.3f}"
    )
    assert "Spearman between R10@1 and alignment over 20 models" in finished.out
    guessing = {path.parent.name for path in tmp_path.glob("*/training.json") if final_loss(path.parent) >= 0.69}
    failed = re.search(r"these did not learn: (.*)\.", finished.out)[1].split(", ")
    assert set(failed) == {name for name in guessing if "-bi-linear-" not in name} != guessing
    assert "(a model did not learn)" in finished.out
