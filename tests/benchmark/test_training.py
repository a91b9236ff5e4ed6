"""Each recipe trains briefly, saves, reloads and evaluates."""

import csv
import json
import math
import re
import shlex
from collections import Counter
from itertools import count
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from tiny_models import BERT, GPT2, MINILM, causal_logprobs, scores, small_tokenizer, tiny
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

import rejoinder
from rejoinder.engine import progress
from rejoinder.model_adapters import Options, Request, find_checkpoint, load_adapter
from rejoinder.model_adapters.hf.scorers.trained import (
    PairFormat,
    PairModel,
    PairSettings,
    TrainedPairScorer,
    model_inputs,
    speaker_ids,
)
from rejoinder.tasks import Scale, Statistic, shuffled, statistics
from rejoinder.tasks.sources import load_named
from rejoinder.training import fitting
from rejoinder.training.ablation import variants
from rejoinder.training.conclusions import conclusions_table, correlation_with_accuracy
from rejoinder.training.corpus import load_corpus
from rejoinder.training.objective import Objective, pair_loss
from rejoinder.training.pairs import ELSEWHERE, NEXT, SAME_CONVERSATION, crossed_pairs, labelled_pairs, true_pairs
from rejoinder.training.post_training import PostTraining
from rejoinder.training.recipe import read_recipe
from rejoinder.training.turngpt import add_dialogue_tokens

pytestmark = pytest.mark.downloads

TURNS = ("an old turn", "do you garden", "just a few pots", "what do you grow")
REQUESTS = [Request("mostly tomatoes", context=TURNS), Request("mostly not", context=TURNS), Request("yes", context=())]


@pytest.fixture(scope="module")
def dialogues(tmp_path_factory):
    path = tmp_path_factory.mktemp("dialogues") / "talk.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(row["conversation"], row["speaker"], row["text"]) for row in load_named("bundled/dialogues").rows]
        csv.writer(file, delimiter=";").writerows([("Conversation", "Speaker", "Text"), *rows])
    return path


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("bert"), small_tokenizer(BERT)
    tiny("bert", tokenizer, AutoModelForMaskedLM, max_position_embeddings=256).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture
def train(cli, dialogues):
    def run(recipe, out, *more, **settings):
        settings = {"data": dialogues, "steps": 2, "batch_size": 4, "validation_size": 4} | settings
        return cli(
            "train", recipe, "--out", out, "--device", "cpu", *more, *(f"--set={k}={v}" for k, v in settings.items())
        )

    return run


def loaded(folder):
    return load_adapter(find_checkpoint(str(folder)), Options())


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
    for (response, _, context), label in pairs:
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


@pytest.mark.parametrize("tied", [True, False])
def test_turngpt_starts_out_with_its_base_models_predictions(tied):
    tokenizer, model = AutoTokenizer.from_pretrained(GPT2), AutoModelForCausalLM.from_pretrained(GPT2)
    if not tied:
        model.config.tie_word_embeddings = False
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().clone())
    text = "<|endoftext|> do you have any pets. yes we have a dog. oh what kind"
    with torch.no_grad():
        before = model(**tokenizer(text, return_tensors="pt")).logits[0]
        add_dialogue_tokens(model, tokenizer)
        ids = tokenizer(text.replace(".", "<ts>"), return_tensors="pt").input_ids
        after = model(ids, token_type_ids=speaker_ids(ids, tokenizer)).logits[0]
    full_stop, turn_shift, *speakers = tokenizer.convert_tokens_to_ids([".", "<ts>", "<speaker1>", "<speaker2>"])
    assert torch.allclose(after[:, : before.shape[1]], before, atol=1e-2)
    assert torch.allclose(after[:, turn_shift], before[:, full_stop], atol=1e-2)
    assert after.softmax(-1)[:, speakers].max() < 1e-4


def test_turngpt_is_scored_in_the_format_that_it_was_trained_in(train, tmp_path):
    assert train("turngpt", tmp_path, base=GPT2, window_tokens=24, batch_size=2, learning_rate=1e-3).code == 0
    adapter, tokenizer = loaded(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    assert (adapter.description.engine, adapter.description.options) == ("packed", {"format": "turngpt"})
    speakers = tokenizer.convert_tokens_to_ids(["<speaker1>", "<speaker2>"])
    assert not torch.equal(*adapter.model.get_input_embeddings().weight[speakers])
    requests = [*REQUESTS, Request("yes", context=TURNS[:3])]
    for request, score in zip(requests, scores(adapter, requests), strict=True):
        ids, types = [tokenizer.bos_token_id], speakers[:1]
        for index, text in enumerate([*(f" {turn}<ts>" for turn in request.context), f" {request.text}"]):
            own = tokenizer(text).input_ids
            ids, types = ids + own, types + [speakers[index % 2]] * len(own)
        expected = causal_logprobs(adapter.model, ids, token_type_ids=torch.tensor([types]))[-len(own) :]
        assert score.logprobs == pytest.approx(expected, abs=1e-3)
    result = rejoinder.evaluate(tmp_path, suite="bundled", limit=1)
    assert len(result["tasks"]) == 5 and result["model"]["training"]["recipe"]["recipe"] == "turngpt"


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
    recorded = json.loads((tmp_path / "training.json").read_text())["outcome"]["validation_loss"]
    assert recorded == pytest.approx(fmean(map(fmean, losses.values())), abs=1e-4)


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


def test_the_model_card_repeats_the_training_and_names_the_hash(
    train, cli, tmp_path, tiny_bert, dialogues, monkeypatch
):
    assert train("bert-fp", tmp_path / "first", base=MINILM, frozen=True, dropout=False, head_epochs=1).code == 0
    card = ModelCard.load(tmp_path / "first" / "README.md")
    weights_hash = find_checkpoint(str(tmp_path / "first")).weights_hash
    assert card.data.base_model == MINILM and weights_hash in card.text and str(dialogues.parent) not in card.text
    command = shlex.split(re.search(r"rejoinder (train .*?)```", card.text, re.DOTALL)[1].replace("\\\n", ""))
    monkeypatch.chdir(dialogues.parent)
    assert cli(*(tmp_path / "again" if word == "FOLDER" else word for word in command), "--device", "cpu").code == 0
    first, again = (load_file(tmp_path / name / "head.safetensors") for name in ("first", "again"))
    assert all(torch.equal(first[name], again[name]) for name in first)


def test_a_folder_from_an_earlier_release_is_finished_and_gets_a_card(train, tmp_path, tiny_bert):
    assert train("bert-fp", tmp_path, base=tiny_bert).code == 0
    (tmp_path / "README.md").unlink()
    record = json.loads((tmp_path / "training.json").read_text())
    del record["recipe"]["head_epochs"], record["recipe"]["dropout"]
    (tmp_path / "training.json").write_text(json.dumps(record))
    assert "already trained" in train("bert-fp", tmp_path, base=tiny_bert).err and (tmp_path / "README.md").exists()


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
    loss = json.loads((tmp_path / "out" / "training.json").read_text())["outcome"]["validation_loss"]
    assert (loss < 0.6) == has_learned
    assert ("has not learned" in finished.err) == is_warned


@pytest.mark.parametrize(
    ("agreements", "said"),
    [
        # rho = 1 - 6 * 4 / 210, and its z of 1.4016 has a margin of 1.96 * sqrt(1.3922 / 3).
        ([2, 1, 3, 4, 6, 5, math.nan], "6 models: 0.89 [0.07, 0.99]."),
        ([1, 2, 3, 4, 5], "5 models: 1.00."),
        ([1, 1, 1, 1, 1], "5 models: undefined."),
        ([1, 3, 2], "3 models: undefined."),
    ],
)
def test_the_correlation_over_a_grid_has_an_interval(agreements, said):
    assert correlation_with_accuracy("alignment", list(enumerate(agreements))).endswith(said)


@pytest.mark.parametrize("recipe", ["bert-fp", "turngpt"])
def test_a_model_trained_in_bfloat16_is_saved_in_float32_and_scores(train, tmp_path, tiny_bert, recipe):
    base = tiny_bert
    if recipe == "turngpt":
        base, tokenizer = tmp_path / "base", small_tokenizer(GPT2)
        tiny("gpt2", tokenizer, n_positions=256).save_pretrained(base)
        tokenizer.save_pretrained(base)
    assert train(recipe, tmp_path / "model", base=base, precision="bfloat16").code == 0
    assert {weight.dtype for weight in load_file(tmp_path / "model" / "model.safetensors").values()} == {torch.float32}
    assert "eager" not in (tmp_path / "model" / "config.json").read_text()
    first, second = scores(loaded(tmp_path / "model"), REQUESTS[:2])
    assert first != second


@pytest.mark.parametrize(("precision", "is_warned"), [("bfloat16", True), ("float32", False)])
def test_bfloat16_on_a_processor_without_it_is_warned_of(train, tmp_path, tiny_bert, monkeypatch, precision, is_warned):
    monkeypatch.setattr("torch.backends.mkldnn.is_available", lambda: False)
    monkeypatch.setattr("rejoinder.training.fitting.training_device", lambda choice: "cpu")
    finished = train("bert-fp", tmp_path / "model", base=tiny_bert, precision=precision)
    assert finished.code == 0 and ("--set precision=float32" in finished.err) == is_warned


def test_interrupted_training_resumes_to_the_same_weights(train, tmp_path, tiny_bert, monkeypatch):
    settings = {"base": tiny_bert, "steps": 6, "validate_every": 2, "learning_rate": 1e-3}
    whole = train("bert-fp", tmp_path / "whole", **settings)

    def interrupt(message):
        if message.startswith("Step 4"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "say", interrupt)
        assert train("bert-fp", tmp_path / "parts", **settings).code != 0
    assert "another recipe" in train("bert-fp", tmp_path / "parts", **settings | {"seed": 1}).err
    resumed = train("bert-fp", tmp_path / "parts", **settings)
    assert re.findall("Step .*", resumed.err) == re.findall("Step .*", whole.err)[1:]
    assert (
        find_checkpoint(str(tmp_path / "parts")).weights_hash == find_checkpoint(str(tmp_path / "whole")).weights_hash
    )
    assert "already trained" in train("bert-fp", tmp_path / "parts", **settings).err


def test_the_time_left_of_resumed_training_counts_only_its_own_steps(train, tmp_path, tiny_bert, monkeypatch):
    settings = {"base": tiny_bert, "steps": 8, "validate_every": 2}

    def interrupt(message):
        if message.startswith("Step 6"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "say", interrupt)
        train("bert-fp", tmp_path, **settings)
    minutes = count(step=60)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(minutes)))
    assert re.findall("Training: (.*) left", train("bert-fp", tmp_path, **settings).err) == [
        "62% done, 0:03:00",
        "75% done, 0:02:00",
        "88% done, 0:01:00",
        "100% done, 0:00:00",
    ]


def test_training_stops_early_and_keeps_the_best_step(train, tmp_path, tiny_bert):
    finished = train("bert-fp", tmp_path, base=tiny_bert, steps=200, validate_every=1, patience=2, learning_rate=0.5)
    outcome = json.loads((tmp_path / "training.json").read_text())["outcome"]
    losses = [float(loss) for loss in re.findall(r"loss (\d+\.\d+)", finished.err)]
    assert outcome["steps"] == outcome["best_step"] + 2 < 200
    assert outcome["validation_loss"] == pytest.approx(min(losses), abs=1e-4)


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
    failed = re.search(r"these did not learn: (.*)\.", finished.out)[1].split(", ")
    assert "bert-cross-eos-mlp-unfrozen" in failed and "bert-bi-linear-unfrozen" not in failed
    assert "(a model did not learn)" in finished.out


@pytest.mark.parametrize(
    ("recipe", "settings", "words"),
    [
        ("bertfp", {}, "Did you mean 'bert-fp'"),
        ("bert-fp", {"learningrate": 1}, "Did you mean 'learning_rate'"),
        ("bert-fp", {"steps": "many"}, "whole number"),
        ("turngpt", {"data": "absent.csv"}, "absent.csv"),
    ],
)
def test_a_bad_recipe_gets_a_message(train, tmp_path, recipe, settings, words):
    finished = train(recipe, tmp_path, **settings)
    assert finished.code == 1 and words in finished.err


def test_training_never_overwrites_a_folder(train, tiny_bert):
    assert "is not empty" in train("bert-fp", tiny_bert, base=tiny_bert).err


def test_a_failed_start_does_not_block_its_folder(train, tiny_bert, tmp_path):
    assert "starts from a GPT-2" in train("turngpt", tmp_path, base=tiny_bert).err
    assert train("bert-fp", tmp_path, base=tiny_bert).code == 0
