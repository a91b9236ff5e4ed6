"""What a pair scorer trains on."""

import re
from collections import Counter

import pytest

from rejoinder.tasks import TaskError
from rejoinder.training.corpus import load_corpus
from rejoinder.training.objective import Objective
from rejoinder.training.pairs import ELSEWHERE, NEXT, SAME_CONVERSATION, crossed_pairs, labelled_pairs, true_pairs
from rejoinder.training.recipe import read_recipe

pytestmark = pytest.mark.downloads


def test_training_leaves_out_every_tested_conversation(published_data):
    tested = {path.stem for path in (published_data / "swda" / "test").iterdir()}
    tested |= set(re.findall(r"sw(\d{4})_", (published_data / "wallbridge2022/switchboard_results_is.csv").read_text()))
    tested |= set(re.findall(r"sw_\d{4}_(\d{4})", (published_data / "swbd_coh/coh_annotations.json").read_text()))
    corpus = load_corpus(read_recipe("bert-fp"))
    for used, split in ((corpus.train, "train"), (corpus.validation, "val")):
        assert used.keys() == {path.stem for path in (published_data / "swda" / split).iterdir()} - tested
    assert len(tested) > 250 and corpus.validation and not corpus.train.keys() & corpus.validation.keys()


def test_pairs_are_even_and_negatives_come_from_where_they_should():
    conversations = {name: [f"{name}{turn}" for turn in range(6)] for name in "abc"}
    pairs = list(labelled_pairs(conversations, 3, 0, same_conversation=True))
    assert Counter(label for _, label in pairs) == {NEXT: 15, ELSEWHERE: 15, SAME_CONVERSATION: 15}
    for (response, _, context, *_), label in pairs:
        following = f"{context[-1][0]}{int(context[-1][1]) + 1}"
        expected = NEXT if response == following else SAME_CONVERSATION if response[0] == following[0] else ELSEWHERE
        assert label == expected and len(context) <= 3


@pytest.mark.parametrize(("turns", "fours"), [((6, 6, 6), 6), ((30, 3), 2), ((9,), 0)])
def test_crossed_pairs_swap_the_responses_of_two_conversations(turns, fours):
    conversations = {name: [f"{name}{turn}" for turn in range(own)] for name, own in zip("abc", turns, strict=False)}
    pairs = list(crossed_pairs(conversations, 3, 0))
    true = [pair for pair, label in pairs if label == NEXT]
    assert len(true) == len(set(true)) >= 2 * fours
    assert set(true) <= {pair for pair, _ in true_pairs(conversations, 3)}
    assert all(pair.text[0] != pair.context[0][0] for pair, label in pairs if label == ELSEWHERE)


def test_with_crossed_pairs_no_text_tells_its_label_within_a_batch(train, tmp_path, tiny_bert, monkeypatch):
    batches, collate = [], Objective.collate

    def watched(objective, batch):
        if objective.training:
            batches.append(batch)
        return collate(objective, batch)

    def texts(batch, label, segment):
        inputs = [example["inputs"][0] for example in batch if example["label"] == label]
        return sorted(
            [id_ for id_, part in zip(own.ids, own.segments, strict=True) if part == segment] for own in inputs
        )

    monkeypatch.setattr(Objective, "collate", watched)
    settings = {"base": tiny_bert, "steps": 5, "batch_size": 8, "context_tokens": 32, "post_training_steps": 1}
    assert train("bert-fp", tmp_path, crossed_pairs=True, **settings).code == 0
    assert len(batches) == 5
    for batch in batches:
        assert texts(batch, NEXT, 0) == texts(batch, ELSEWHERE, 0)
        assert texts(batch, NEXT, 1) == texts(batch, ELSEWHERE, 1)


def test_a_batch_that_would_part_a_crossed_four_is_refused():
    with pytest.raises(TaskError, match="multiple of four"):
        read_recipe("bert-fp", ["crossed_pairs=true", "batch_size=6"])


@pytest.mark.parametrize(
    ("names", "left_out"),
    [
        (["sw02121-A", "x/SW_0001_2131.utt", "2151", "7", "b", "c"], ["sw02121-A", "x/SW_0001_2131.utt"]),
        (["2151", "2001", "2002", "2003", "extra"], ["2151"]),
    ],
)
def test_a_copy_of_switchboard_loses_its_tested_conversations(published_data, tmp_path, names, left_out):
    rows = [f"{name},{speaker},hello from {name}" for name in names for speaker in "AB"]
    (tmp_path / "own.csv").write_text("\n".join(["conversation,speaker,text", *rows]))
    corpus = load_corpus(read_recipe("bert-fp", [f"data={tmp_path / 'own.csv'}"]))
    assert corpus.left_out == left_out
    assert {*corpus.train, *corpus.validation} == set(names) - set(left_out)
