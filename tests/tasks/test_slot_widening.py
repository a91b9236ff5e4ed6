"""A slot inside a token is compared on one stretch of characters in all conditions, or refused."""

import pytest
from tiny_models import GPT2, causal_logprobs, real, tokenizer_of

import rejoinder
from rejoinder import ModelError
from rejoinder.engine.score_table import score_stimuli
from rejoinder.leaderboard import read_run
from rejoinder.tasks import load_task

pytestmark = pytest.mark.downloads

TASK = """
data: verbs.csv
item: id
text: 'She {{stem}}{{suffix}} home'
conditions:
  suffix: {usual: '{{usual}}', odd: '{{odd}}'}
score: {slot: suffix}
metrics:
  margin: {mean: usual - odd}
"""


@pytest.fixture(scope="module")
def model():
    return rejoinder.load(GPT2)


def write(folder, task=TASK):
    (folder / "verbs.csv").write_text("id,stem,usual,odd\n1,walk,ed,eth\n2,zigzag,ged,s\n")
    (folder / "verbs.yaml").write_text(task)
    return folder / "verbs.yaml"


def logprob(before, stretch):
    known, own = tokenizer_of(GPT2)([f"<|endoftext|>{before}", stretch]).input_ids
    return sum(causal_logprobs(real(GPT2).model, known + own)[-len(own) :])


def test_both_conditions_are_scored_with_the_stem(cli, model, tmp_path):
    assert [tokenizer_of(GPT2).tokenize(verb) for verb in (" walked", " walketh")] == [["Ġwalked"], ["Ġwalk", "eth"]]
    with pytest.warns(UserWarning, match="reach beyond the slot"):
        rejoinder.evaluate(model, tasks=write(tmp_path), out=tmp_path / "run")
    walked, walketh = read_run(tmp_path / "run").lines["verbs"][:2]
    expected = [logprob("She", " walked"), logprob("She", " walketh")]
    assert [walked["score"], walketh["score"]] == pytest.approx(expected, abs=1e-3)
    assert (walked["straddling_tokens"], walketh["straddling_tokens"]) == (1, 1)

    task = load_task(tmp_path / "verbs.yaml")
    (alone,) = score_stimuli(task, task.stimuli[1:2], model)
    assert alone["score"] == pytest.approx(walketh["score"], abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {
                "{{stem}}": "{{verb}}",
                "conditions:": "conditions:\n  verb: [walk, jump]",
                "usual - odd": "walk.usual - jump.odd",
            },
            "differs between",
        ),
        ({", odd: '{{odd}}'": "", "usual - odd": "usual"}, "no other condition"),
        (
            {"odd: '{{odd}}'": "odd: '{{odd}}', bare: ''", "slot: suffix": "slot: suffix, optional: true"},
            "empty in one condition",
        ),
        (
            {"slot: suffix": "slot: [stem, suffix]", "usual - odd": "usual.suffix - odd.suffix"},
            "taking from its neighbour",
        ),
    ],
)
def test_what_cannot_be_widened_alike_is_refused(model, tmp_path, changes, cause):
    task = TASK
    for old, new in changes.items():
        task = task.replace(old, new)
    with pytest.raises(ModelError, match=f"item 1 .*inside one of this model's tokens, and .*{cause}"):
        rejoinder.evaluate(model, tasks=write(tmp_path, task))
