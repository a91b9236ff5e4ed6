"""Tasks whose figures would mislead are refused before a run, or get a default that does not."""

import pytest
from studies import Seeded

import rejoinder
from rejoinder.tasks import CAUSAL, TaskError, load_task, read_task

ROWS = "id,subject,frame\n1,The cat,Give\n2,A dog,take\n3,My aunt,send\n"
PAIRS = "data: s.csv\ntext: '{{subject}} {{verb}}'\nconditions: {verb: [is, are]}\nscore: sentence_total\n"
HOLDS = "metrics: {m: {holds: is > are}}\n"
CROSSED = (
    "data: s.csv\ntext: '{{subject}} {{a}} {{b}}'\nconditions: {a: [x, y z], b: [is, are]}\nscore: sentence_mean\n"
)
INTERACTION = "mean: (x.is - x.are) - (y_z.is - y_z.are)"
REPLIES = "data: s.csv\ncontext: '{{subject}} {{a}}'\nresponse: '{{b}}'\nscore: mean\n"
REPLIES += "conditions: {a: [x, y z], b: [is, are]}\n"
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
        (CROSSED + "metrics: {m: {holds: x.is + y_z.are > x.are + y_z.is}}", "", "compares differences of means"),
        (REPLIES + f"metrics: {{m: {{{INTERACTION}}}}}", "", "`measure: total`"),
        (CROSSED + "metrics: {m: {holds: x.is > x.are and x.is > y_z.is, chance: 0.5}}", "", r"guessing earns 0\.333"),
        (PAIRS + HOLDS + "recode: {frame: {Giv: take}}\nwhere: {frame: take}", "", "`recode` names 'Giv'"),
        (PAIRS + HOLDS + "prepare: FROM data WHERE frame NOT IN ('sent', 'take')", "", "no row has the frame 'sent'"),
        (PAIRS.replace("{{verb}}", "{{frame | optional}} {{verb}}") + HOLDS, "4,An owl,NA\n", "read as a word"),
        (PAIRS.replace("s.csv", "'s.*'") + HOLDS, "", "s.xls may hold rows"),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_loads_for_its_stored_runs_but_is_not_run(cli, write, task, more_rows, cause):
    file = write(task, ROWS + more_rows)
    file.with_name("s.xls").touch()
    assert load_task(file).stimuli
    with pytest.raises(TaskError, match=cause):
        figures(file)
    assert cli("tasks", "check", file).code == 1


@pytest.mark.parametrize(
    ("task", "more_rows"),
    [
        (CROSSED + "metrics: {m: {mean: (x.is - x.are) + (y_z.is - y_z.are)}}", ""),
        (CROSSED + "metrics: {m: {mean: (x.is > x.are) - (y_z.is > y_z.are)}}", ""),
        (PAIRS + HOLDS + "item: subject", "4,a dog,hold\n"),
        (PAIRS.replace("{{verb}}", "{{frame | optional}} {{verb}}") + HOLDS + "recode: {frame: {'NA': ''}}", "4,Al,NA"),
    ],
)
def test_what_only_looks_unsound_is_run(write, task, more_rows):
    assert figures(write(task, ROWS + more_rows))["m"]["n"] >= 3


def test_words_of_the_same_text_are_one_cluster(write):
    task = "data: s.csv\nitem: id\nwords: word\nmetrics: {m: {regression: {outcome: rt, language: en}}}"
    texts = ["owls hunt mice", "mice hunt owls", "owls hunt mice"]
    rows = [f"{number},{word},{100 * len(word) + number}" for number, text in enumerate(texts) for word in text.split()]
    stimuli = load_task(write(task, "\n".join(["id,word,rt", *rows]))).stimuli
    assert {stimulus.item: stimulus.cluster for stimulus in stimuli} == {"0": "0", "1": "1", "2": "0"}


def test_a_label_knows_the_options_that_begin_with_it(write):
    prompt = "data: s.csv\nprompt: '{{subject}}? {{options}}'\noptions: [Bored, Calm]\noption_labels: letters\n"
    task = load_task(write(prompt + "option_orders: fixed\nmetrics: {m: {holds: bored > calm}}"))
    requests = task.kind.requests(task.stimuli[0], CAUSAL)
    assert [(request.text, request.longer_answers) for request in requests] == [("A", ()), ("B", ("Bored",))]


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
    same, _ = read_task(write("extends: target_preference\ndata: {source: kim2022}"))
    assert "Kim" in same.citation and same.licence and same.corpus
    assert read_task(write("extends: response_selection\ndata: swda/val"))[0].corpus == "Switchboard"
    other, _ = read_task(write("extends: target_preference\ndata: s.csv\nlicence: CC0\ncorpus: ~"))
    assert (other.citation, other.licence, other.corpus) == ("", "CC0", "")
