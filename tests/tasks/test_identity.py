"""What changes a task's scoring hash, what changes only its figures' hash, and what changes neither."""

import pytest
from studies import replace_in, reverse_rows, write_study

from rejoinder.tasks import lint, load_task


def hashes(file):
    task = load_task(file)
    return task.scoring_hash, task.hash


@pytest.mark.parametrize(
    ("file", "old", "new", "changes"),
    [
        ("agreement.csv", "cat3,", "dog3,", (True, True)),
        ("agreement.yaml", "sentence_total", "sentence_mean", (True, True)),
        ("agreement.yaml", "sentence_total", "{slot: verb}", (True, True)),
        ("agreement.yaml", "is > are", "are > is", (False, True)),
        ("agreement.yaml", "0.5}", "0.5}\n  more: {mean: is - are}", (False, True)),
        ("agreement.yaml", "item: id", "item: id\ncluster: group", (False, True)),
        ("agreement.csv", ",a\n", ",c\n", (False, True)),
        ("agreement.yaml", "0.5}", "0.5, description: Words., human: most}", (False, False)),
        ("agreement.yaml", "item: id", "item: id\nversion: 2", (False, False)),
    ],
)
def test_an_edit(tmp_path, file, old, new, changes):
    before = hashes(write_study(tmp_path) / "agreement.yaml")
    replace_in(tmp_path / file, old, new)
    assert tuple(a != b for a, b in zip(before, hashes(tmp_path / "agreement.yaml"), strict=True)) == changes


RATED = """context: '{{q}}'
response: '{{r}}'
score: total
metrics: {m: {compute: spearman, by: g}, c: {compute: ceiling}}
"""
SHEETS = {
    "a row for each rater": (
        RATED + "item: r\nratings: {columns: x, rater: who}",
        "q,r,g,who,x\n"
        + "".join(f"Q,R{n},{'aAb'[n % 3]},{who},{n * who % 7}\n" for n in range(12) for who in (1, 2, 3)),
    ),
    "no item column": (
        RATED + "ratings: [x, y, z]",
        "q,r,g,x,y,z\n" + "".join(f"Q,R{n},{'ab'[n % 2]},{n % 5},{n % 4},{n // 3}\n" for n in range(12)),
    ),
    "equal texts in two groups": (
        "text: '{{w}} {{v}}'\nconditions: {v: [is, are]}\nscore: sentence_total\nmetrics: {m: {mean: is - are, by: g}}",
        "w,g\nx,a\nx,b\ny,a\nzz,b\n",
    ),
    "sampled items and negatives": (
        "item: r\ncontext: '{{q}}'\nresponse: '{{r}}'\nscore: total\nsample: {items: 8}\nnegatives: {sample: 2}\n"
        "metrics: {m: {top: 1}}",
        "q,r\n" + "".join(f"Q{n},R{n}\n" for n in range(12)),
    ),
}


@pytest.mark.parametrize(("definition", "sheet"), SHEETS.values(), ids=SHEETS)
def test_sorting_a_sheet_changes_no_hash_and_no_figure(tmp_path, definition, sheet):
    def identity():
        task = load_task(tmp_path / "task.yaml")
        records = [{"score": -float(sum(map(ord, stimulus.text)) % 11)} for stimulus in task.stimuli]
        return task.scoring_hash, task.hash, task.summarize(records)

    (tmp_path / "task.yaml").write_text(f"data: sheet.csv\n{definition}\n")
    (tmp_path / "sheet.csv").write_text(sheet)
    scoring, figures, summaries = identity()
    reverse_rows(tmp_path / "sheet.csv")
    assert identity()[:2] == (scoring, figures)
    for name, found in identity()[2].items():
        assert (found["value"], *found["ci"]) == pytest.approx((summaries[name]["value"], *summaries[name]["ci"]))


def test_draws_by_row_number_are_pointed_out(tmp_path):
    replace_in(write_study(tmp_path) / "choice.yaml", "score:", "sample: {items: 5}\nscore:")
    assert any("sorting the sheet changes them" in doubt for doubt in lint(load_task(tmp_path / "choice.yaml")))
