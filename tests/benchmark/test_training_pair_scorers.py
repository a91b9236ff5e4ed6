"""BERT-FP and its variants train briefly, save, reload and evaluate."""

import json
import math
from statistics import fmean

import pytest
import torch
from brief_training import REQUESTS, TURNS, final_loss, loaded
from safetensors.torch import load_file
from tiny_models import BERT, MINILM, scores, small_tokenizer, tiny
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

import rejoinder
from rejoinder.model_adapters import Request
from rejoinder.model_adapters.hf.scorers.pairs import model_inputs
from rejoinder.model_adapters.hf.scorers.trained import PairFormat, PairModel, PairSettings, TrainedPairScorer
from rejoinder.tasks import shuffled
from rejoinder.training.corpus import load_corpus
from rejoinder.training.objective import Objective, pair_loss
from rejoinder.training.pairs import NEXT, SAME_CONVERSATION, labelled_pairs, true_pairs
from rejoinder.training.post_training import PostTraining
from rejoinder.training.recipe import read_recipe

pytestmark = pytest.mark.downloads


def test_bert_fp_is_scored_in_the_papers_format_and_its_recipe_travels(train, tmp_path, dialogues):
    assert train("bert-fp", tmp_path, base=MINILM).code == 0
    tokenizer, encoder = AutoTokenizer.from_pretrained(tmp_path), AutoModel.from_pretrained(tmp_path)
    inputs = tokenizer("".join(f"{turn} [eos] " for turn in TURNS[1:]), "mostly tomatoes", return_tensors="pt")
    assert tokenizer.decode(inputs.input_ids[0]).endswith("what do you grow [eos] [SEP] mostly tomatoes [SEP]")
    head = load_file(tmp_path / "head.safetensors")
    expected = encoder(**inputs).last_hidden_state[0, 0] @ head["0.weight"][0] + head["0.bias"]
    assert scores(loaded(tmp_path), REQUESTS[:1])[0].value == pytest.approx(expected.item(), abs=1e-4)
    model = rejoinder.evaluate(tmp_path, tasks="bundled_response_selection", limit=2)["model"]
    assert (model["kind"], model["training"]["recipe"]["learning_rate"]) == ("cross_encoder", 1e-5)
    assert model["training"]["data_hashes"] and str(dialogues.parent) not in json.dumps(model["training"])


def test_post_training_changes_the_encoder_and_freezing_does_not(train, tmp_path, tiny_bert):
    for name, steps in (("plain", 0), ("post", 2)):
        assert train("bert-fp", tmp_path / name, base=tiny_bert, frozen=True, post_training_steps=steps).code == 0
    key = "encoder.layer.0.output.dense.weight"
    base = load_file(tiny_bert / "model.safetensors")[f"bert.{key}"]
    plain, post = (load_file(tmp_path / name / "model.safetensors")[key] for name in ("plain", "post"))
    assert torch.equal(plain, base) and not torch.equal(post, base)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert"])
@pytest.mark.parametrize("places", [[(0, 2), (1, 1), (1, 3)], []])
def test_post_training_has_the_plain_loss_and_gradient_though_its_head_gets_only_masked_words(architecture, places):
    tokenizer = small_tokenizer(BERT)
    post = PostTraining(tiny(architecture, tokenizer, AutoModelForMaskedLM), tokenizer).eval()
    text = dict(tokenizer(list(TURNS[:2]), padding=True, return_tensors="pt", return_token_type_ids=False))
    words, labels = torch.full_like(text["input_ids"], -100), torch.tensor([NEXT, SAME_CONVERSATION])
    for place in places:
        words[place], text["input_ids"][place] = text["input_ids"][place], tokenizer.mask_token_id
    plain = post.language_model(**text, labels=words, output_hidden_states=True)
    expected = torch.nn.functional.cross_entropy(post.head(plain.hidden_states[-1][:, 0]), labels)
    if places:
        expected = expected + plain.loss
    shapes = []
    decoder = post.language_model.get_output_embeddings()
    decoder.register_forward_hook(lambda module, inputs, output: shapes.append(output.shape[:2]))
    loss = post(text, words, labels)["loss"]
    assert shapes == [(1, len(places))]
    torch.testing.assert_close(loss, expected)
    table = post.language_model.get_input_embeddings().weight
    torch.testing.assert_close(torch.autograd.grad(loss, table), torch.autograd.grad(expected, table))


@pytest.mark.parametrize(("encoding", "head"), [("cross", "linear"), ("bi", "mlp")])
def test_a_frozen_encoder_reads_each_input_once_and_the_saved_head_has_the_recorded_loss(
    train, tmp_path, tiny_bert, dialogues, monkeypatch, encoding, head
):
    read, vectors = [], TrainedPairScorer.vectors
    monkeypatch.setattr(TrainedPairScorer, "vectors", lambda self, inputs: read.extend(inputs) or vectors(self, inputs))
    settings = {"base": tiny_bert, "frozen": True, "encoding": encoding, "head": head, "head_learning_rate": 0.01}
    done = train("bert-fp", tmp_path, **settings, steps=8, head_epochs=6, patience=6)
    assert done.code == 0 and "Epoch 6 of 6" in done.err and len(read) == len(set(read)) > 32

    recipe = read_recipe("bert-fp", [f"data={dialogues}"])
    conversations = load_corpus(recipe).validation
    if encoding == "cross":
        pairs = list(labelled_pairs(conversations, 3, 0))
        chosen = [pair for start in shuffled(range(0, len(pairs), 2), 0)[:2] for pair in pairs[start : start + 2]]
    else:
        pairs = list(true_pairs(conversations, 3))
        true = [pairs[index] for index in shuffled(range(len(pairs)), 0)[:4]]
        chosen = [(pair, 1) for pair, _ in true]
        chosen += [(one._replace(text=two.text), 0) for one, own in true for two, other in true if own != other]
    found = scores(loaded(tmp_path), [pair for pair, _ in chosen])
    losses = {label: [] for label in (0, 1)}
    for score, (_, label) in zip(found, chosen, strict=True):
        losses[label].append(math.log1p(math.exp(score.value * (1 - 2 * label))))
    assert final_loss(tmp_path) == pytest.approx(fmean(map(fmean, losses.values())), abs=1e-4)


def test_grouping_texts_by_length_changes_no_loss(tiny_bert):
    settings = PairSettings("bi", False, True, "mlp", "mean", 3, 64)
    model = PairModel(AutoModel.from_pretrained(tiny_bert), settings).eval()
    layout = PairFormat(model.encoder, AutoTokenizer.from_pretrained(tiny_bert), settings)
    pairs = [Request("no " * words, context=("yes " * (40 // words),)) for words in (2, 20, 1, 7)]
    batch = [{"inputs": layout.inputs(pair), "sources": (number, number)} for number, pair in enumerate(pairs)]
    objective = Objective(model)
    collated = objective.collate(batch)
    assert all(len(side["groups"]) > 2 for side in collated["texts"])
    one_by_one = [
        torch.cat([model.vectors(model_inputs([example["inputs"][side]], model.config)) for example in batch])
        for side in (0, 1)
    ]
    expected = pair_loss(model, one_by_one, collated["labels"])
    assert objective(**collated)["loss"].item() == pytest.approx(expected.item(), abs=1e-5)


@pytest.mark.parametrize(
    ("head", "rate", "has_learned", "is_warned"),
    [("mlp", 1e-2, True, False), ("mlp", 1e-9, False, True), ("linear", 1e-2, False, False)],
)
def test_a_scorer_that_could_have_learned_and_only_guesses_is_warned_of(
    train, tmp_path, tiny_bert, head, rate, has_learned, is_warned
):
    # Each conversation repeats one word, so the true response is the one that matches its context.
    words = ["yes", "no", "the", "what"] * 10
    lines = [f"{name},{speaker},{word}" for name, word in enumerate(words) for speaker in "ABAB"]
    (tmp_path / "echoes.csv").write_text("\n".join(["conversation,speaker,text", *lines]))
    settings = {"encoding": "bi", "frozen": True, "head": head, "head_learning_rate": rate, "head_epochs": 10}
    sizes = {"steps": 10, "batch_size": 12, "validation_size": 12}
    finished = train("bert-fp", tmp_path / "out", base=tiny_bert, data=tmp_path / "echoes.csv", **settings, **sizes)
    assert (final_loss(tmp_path / "out") < 0.6) == has_learned
    assert ("has not learned" in finished.err) == is_warned


@pytest.mark.parametrize(
    ("settings", "is_advised"), [({}, True), ({"crossed_pairs": True}, False), ({"frozen": True}, False)]
)
def test_crossed_pairs_are_advised_only_where_they_would_change_the_training(
    train, tmp_path, tiny_bert, settings, is_advised
):
    # All turns are alike, so no scorer can do better than guess.
    lines = [f"{name},{speaker},yes" for name in range(40) for speaker in "AB"]
    (tmp_path / "alike.csv").write_text("\n".join(["conversation,speaker,text", *lines]))
    finished = train("bert-fp", tmp_path / "out", base=tiny_bert, data=tmp_path / "alike.csv", **settings)
    assert "has not learned" in finished.err
    assert ("crossed_pairs=true" in finished.err) == is_advised
