"""Tasks whose figures would mislead are refused before a run, or get a default that does not."""

import pytest
from studies import Seeded

import rejoinder
from rejoinder.tasks import TaskError, load_task, read_task

ROWS = "id,subject,frame\n1,The cat,Give\n2,A dog,take\n3,My aunt,send\n"
PAIRS = "data: s.csv\ntext: '{{subject}} {{verb}}'\nconditions: {verb: [is, are]}\nscore: sentence_total\n"
HOLDS = "metrics: {m: {holds: is > are}}\n"
CROSSED = (
    "data: s.csv\ntext: '{{subject}} {{a}} {{b}}'\nconditions: {a: [x, y z], b: [is, are]}\nscore: sentence_mean\n"
)
INTERACTION = "mean: (x.is - x.are) - (y_z.is - y_z.are)"
PROBE = (
    "data: s.csv\ntext: '{{subject}} left.'\nprobe: {classes: {s: subject}}\nmetrics: {m: {compute: probe_accuracy}}"
)
PROMPT = "data: s.csv\nprompt: '{{id}}. Is {subject} alive? {{options}}'\noptions: [Yes, No]\n"


@pytest.fixture
def write(tmp_path):
    def write(task, rows=ROWS):
        (tmp_path / "s.csv").write_text(rows)
        (tmp_path / "t.yaml").write_text(task)
        return tmp_path / "t.yaml"

    return write


def figures(task):
    return rejoinder.evaluate(Seeded("one"), tasks=[task], cache=False, progress=False)["tasks"]["t"]["metrics"]


@pytest.mark.parametrize(
    ("task", "more_rows", "cause"),
    [
        (CROSSED + f"metrics: {{m: {{{INTERACTION}}}}}", "", "compares differences of means"),
        (PAIRS + HOLDS + "cluster: frame", "4,An owl,give\n", "the clusters 'Give' and 'give'"),
        (PAIRS + HOLDS + "item: frame", "4,An owl,give\n", "the items 'Give' and 'give'"),
        (PAIRS + "correct: {verb: is}\nmetrics: {m: {top: 1, chance: 0.25}}", "", r"guessing earns 0\.500"),
        (PROMPT + "metrics: {m: {holds: yes > no}}", "", "shows {subject} as it stands"),
        (PROBE, "4,A dog,hold\n", "item 4 repeats item 2"),
    ],
)
def test_it_loads_for_its_stored_runs_but_is_not_run(cli, write, task, more_rows, cause):
    file = write(task, ROWS + more_rows)
    assert load_task(file).stimuli
    with pytest.raises(TaskError, match=cause):
        figures(file)
    assert cli("tasks", "check", file).code == 1


def test_an_interaction_may_ask_for_totals_or_for_means(write):
    simple = "x: {mean: x.is - x.are}, y: {mean: y_z.is - y_z.are}"
    asked = f"means: {{{INTERACTION}, measure: sentence_mean}}, totals: {{{INTERACTION}, measure: total_logprob}}"
    of_means = figures(write(f"{CROSSED}metrics: {{{simple}, {asked}}}"))
    of_totals = figures(write(f"{CROSSED.replace('_mean', '_total')}metrics: {{{simple}}}"))
    assert of_means["means"]["value"] == pytest.approx(of_means["x"]["value"] - of_means["y"]["value"], abs=1e-6)
    assert of_means["totals"]["value"] == pytest.approx(of_totals["x"]["value"] - of_totals["y"]["value"], abs=1e-6)


def test_a_sheet_that_lists_its_items_for_each_participant_gets_the_interval_of_one_list(write):
    task = PAIRS + "metrics: {m: {mean: is - are}}"
    subjects = [f"Number {number}" for number in range(10)]
    once = figures(write(task, "\n".join(["subject", *subjects])))["m"]
    rows = [f"{subject},p{participant}" for participant in range(20) for subject in subjects]
    repeated = figures(write(task, "\n".join(["subject,participant", *rows])))["m"]
    assert repeated["ci"] == pytest.approx(once["ci"])


def test_other_data_does_not_inherit_the_credit_and_the_terms(write):
    same, _ = read_task(write("extends: target_preference\ndata: kim2022"))
    assert "Kim" in same.citation and same.licence and same.corpus
    other, _ = read_task(write("extends: target_preference\ndata: s.csv\nlicence: CC0\ncorpus: ~"))
    assert (other.citation, other.licence, other.corpus) == ("", "CC0", "")
