"""What a scorer that never reads the context earns on a selection task."""

from collections import Counter

import pytest

from rejoinder.tasks import MODEL_KINDS, by_item, load_task

TASK = "data: s.csv\nitem: id\ncontext: 'Turn {{id}}'\nresponse: '{{reply}}'\nmetrics: {m: {top: 1}}\n"
PAIRS = MODEL_KINDS["cross_encoder"]


def load(folder, keys, rows):
    (folder / "s.csv").write_text("id,reply,other\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows)))
    (folder / "t.yaml").write_text(TASK + keys)
    return load_task(folder / "t.yaml")


def blind(task, model=PAIRS):
    return task.summarize([{"score": 0.0}] * len(task.stimuli), model)[task.headline].get("blind")


def picking_the_commonest(task):
    uses = Counter(stimulus.text for stimulus in task.all_stimuli if stimulus.condition == ("true",))
    credits = []
    for members in by_item(task.stimuli, range(len(task.stimuli))).values():
        counts = {task.stimuli[index].condition: uses[task.stimuli[index].text] for index in members}
        best = [candidate for candidate, count in counts.items() if count == max(counts.values())]
        credits.append((("true",) in best) / len(best))
    return sum(credits) / len(credits)


def test_common_replies_among_drawn_negatives(tmp_path):
    rows = [f"{'yeah' if n % 2 else n},x" for n in range(60)]
    task = load(tmp_path, "negatives: {sample: 3}\nscore: relative_total", rows)
    assert blind(task) == pytest.approx(picking_the_commonest(task))
    assert blind(task) > 0.5
    assert blind(task.limited(20)) == pytest.approx(picking_the_commonest(task.limited(20)))
    assert blind(task, MODEL_KINDS["causal"]) is None
    assert blind(load(tmp_path, "negatives: {sample: 3}\nscore: total", rows), MODEL_KINDS["causal"]) == blind(task)


def test_a_stock_wrong_reply_among_given_negatives(tmp_path):
    rows = [f"right {n},{'no idea' if n < 10 else f'wrong {n}'}" for n in range(20)]
    assert blind(load(tmp_path, "negatives: {given: ['{{other}}']}\nscore: total", rows)) == 0.75


@pytest.mark.parametrize("negatives", ["{sample: 3}", "{given: ['{{other}}']}"])
def test_replies_that_all_differ_give_nothing_away(tmp_path, negatives):
    rows = [f"right {n},wrong {n}" for n in range(20)]
    assert blind(load(tmp_path, f"negatives: {negatives}\nscore: total", rows)) is None


def test_the_published_task(published_data):
    task = load_task("response_selection")
    assert blind(task) == pytest.approx(picking_the_commonest(task))
    assert blind(task) == pytest.approx(0.143, abs=0.0005)
