"""Embedding scores against sentence-transformers' own, on each of its settings."""

import json

import pytest
import torch
import transformers
from homemade import byte_tokenizer, edit_json, load, save, wordpiece_tokenizer
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tiny_models import scores

from rejoinder.model_adapters import ModelError, Request, find_checkpoint

REQUESTS = [
    Request("The Dog did not call.", context=("Did he say no?", "Yes, at Night.")),
    Request("The Dog did call it.", context=("Did he say no?", "Yes, at Night.")),
    Request(" yes", context=("dog",)),
]
POOLINGS = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
PROMPT = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}


@pytest.fixture(scope="module")
def bases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bases")
    save(folder / "bert", "bert", wordpiece_tokenizer(), auto_class=transformers.AutoModel)
    save(folder / "qwen3", "qwen3", byte_tokenizer())
    save(folder / "t5", "t5", byte_tokenizer(), auto_class=transformers.AutoModelForTextEncoding, d_ff=32)
    return folder


def build(base, folder, pooling="mean", layers=(), include_prompt=True, encoder=None, **settings):
    stages = [modules.Transformer(str(base), **encoder or {}), modules.Pooling(32, pooling, include_prompt), *layers]
    SentenceTransformer(modules=stages, device="cpu", **settings).save(str(folder), create_model_card=False)
    return folder


def distances(folder, pairs):
    library = SentenceTransformer(str(folder), device="cpu")
    return [-torch.dist(*library.encode(list(pair), batch_size=1, convert_to_tensor=True)).item() for pair in pairs]


def assert_same_scores(folder):
    adapter = load(folder)
    expected = distances(folder, [(" ".join(request.context), request.text) for request in REQUESTS])
    assert [score.value for score in scores(adapter, REQUESTS)] == pytest.approx(expected, rel=1e-4, abs=1e-5)
    return adapter.description


@pytest.mark.parametrize("pooling", [*POOLINGS, ("max", "cls")])
@pytest.mark.parametrize(("base", "include_prompt"), [("bert", False), ("qwen3", True)])
def test_poolings_after_a_prompt(bases, tmp_path, base, pooling, include_prompt):
    described = assert_same_scores(build(bases / base, tmp_path, pooling, include_prompt=include_prompt, **PROMPT))
    assert (described.kind, described.options["prompt"]) == ("embedding", "query: ")


@pytest.mark.parametrize(
    ("base", "settings"),
    [
        ("t5", {}),
        ("bert", {"truncate_dim": 5, "layers": [modules.Normalize()]}),
        ("bert", {"encoder": {"do_lower_case": True}}),
        ("bert", {"prompts": {"query": "unused: "}}),
        ("bert", {"prompts": {"query": "yes [SEP] "}, "default_prompt_name": "query", "include_prompt": False}),
    ],
)
def test_other_settings(bases, tmp_path, base, settings):
    assert_same_scores(build(bases / base, tmp_path, **settings))


def test_a_causal_architectures_name_does_not_make_it_a_language_model(bases, tmp_path):
    edit_json(build(bases / "qwen3", tmp_path, "lasttoken") / "config.json", architectures=["Qwen3ForCausalLM"])
    assert assert_same_scores(tmp_path).kind == "embedding"


def test_layers_are_applied_counted_and_hashed(bases, tmp_path):
    torch.manual_seed(0)
    layers = [
        modules.Dense(32, 16),
        modules.Normalize(),
        modules.Dropout(0.5),
        modules.Dense(16, 8, bias=False, activation_function=torch.nn.GELU(), use_residual=True),
        modules.LayerNorm(8),
    ]
    described = assert_same_scores(build(bases / "bert", tmp_path, layers=layers))
    assert described.parameters == sum(p.numel() for p in SentenceTransformer(str(tmp_path)).parameters())
    before = find_checkpoint(str(tmp_path))
    modules.Dense(32, 16).save(str(tmp_path / "2_Dense"))
    assert find_checkpoint(str(tmp_path)).weights_hash != before.weights_hash


def test_the_older_format(bases, tmp_path):
    build(bases / "bert", tmp_path, layers=[modules.Dense(64, 8)])
    listed = json.loads((tmp_path / "modules.json").read_text())
    for module in listed:
        module["type"] = f"sentence_transformers.models.{module['type'].rpartition('.')[2]}"
    switches = {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": False, "pooling_mode_cls_token": True}
    for name, content in {
        "modules.json": listed,
        "1_Pooling/config.json": {"word_embedding_dimension": 32, **switches},
        "sentence_bert_config.json": {"max_seq_length": 64, "do_lower_case": True},
    }.items():
        (tmp_path / name).write_text(json.dumps(content))
    (tmp_path / "config_sentence_transformers.json").unlink()
    assert assert_same_scores(tmp_path).options["pooling"] == "cls+mean"


@pytest.mark.parametrize(("prompt", "room"), [({}, 18), (PROMPT, 12)])
@pytest.mark.parametrize("older_format", [False, True])
def test_the_length_limit_keeps_the_prompt_and_the_newest_context(bases, tmp_path, prompt, room, older_format):
    build(bases / "bert", tmp_path, encoder={} if older_format else {"max_seq_length": 20}, **prompt)
    if older_format:
        edit_json(tmp_path / "sentence_bert_config.json", max_seq_length=20)
    words, adapter = ["yes"] * 30 + ["dog"] * 5, load(tmp_path)
    (score,) = scores(adapter, [Request("yes", context=(" ".join(words),))])
    assert score.truncated_tokens == len(words) - room
    assert [score.value] == pytest.approx(distances(tmp_path, [(" ".join(words[-room:]), "yes")]), abs=1e-4)
    # A long response keeps its beginning, as it does in the library.
    (score,) = scores(adapter, [Request(" ".join(words), context=("dog",))])
    assert score.truncated_tokens == len(words) - room
    assert [score.value] == pytest.approx(distances(tmp_path, [("dog", " ".join(words))]), abs=1e-4)


def test_a_peft_adapter_has_its_own_settings(bases, tmp_path):
    from peft import LoraConfig

    stages = [modules.Transformer(str(bases / "bert")), modules.Pooling(32, "max")]
    library = SentenceTransformer(modules=stages, device="cpu")
    library.add_adapter(LoraConfig(r=2, init_lora_weights=False, task_type="FEATURE_EXTRACTION"))
    library.save(str(tmp_path), create_model_card=False)
    assert assert_same_scores(tmp_path).options["pooling"] == "max"


@pytest.mark.parametrize(
    ("file", "changes", "reason"),
    [
        ("sentence_bert_config.json", {"processing_kwargs": {"text": {"add_special_tokens": False}}}, "sets proc"),
        ("sentence_bert_config.json", {"modality_config": {"text": {}, "message": {}}}, "through a chat template"),
        ("1_Pooling/config.json", {"pooling_mode": "median"}, "pooling mode: .median"),
        ("2_Dense/config.json", {"activation_function": "own.Tanh"}, "has the activation own.Tanh"),
    ],
)
def test_a_setting_that_is_not_built_in_is_refused(bases, tmp_path, file, changes, reason):
    edit_json(build(bases / "bert", tmp_path, layers=[modules.Dense(32, 8)]) / file, **changes)
    with pytest.raises(ModelError, match=reason):
        load(tmp_path)


def test_a_module_of_the_folders_own_is_refused_and_not_imported(bases, tmp_path):
    build(bases / "bert", tmp_path, layers=[modules.Dense(32, 8)])
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    listed = json.loads((tmp_path / "modules.json").read_text())
    listed[2]["type"] = "own.Dense"
    (tmp_path / "modules.json").write_text(json.dumps(listed))
    with pytest.raises(ModelError, match=r"has the module own\.Dense"):
        load(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_cross_encoder_that_the_library_saved_stays_one(tmp_path):
    classifier = transformers.AutoModelForSequenceClassification
    save(tmp_path / "base", "bert", wordpiece_tokenizer(), auto_class=classifier, num_labels=1)
    library = CrossEncoder(str(tmp_path / "base"), device="cpu")
    library.save(str(tmp_path / "saved"), create_model_card=False)
    pairs = [(" ".join(request.context), request.text) for request in REQUESTS]
    expected = library.predict(pairs, activation_fn=torch.nn.Identity()).tolist()
    assert [score.value for score in scores(load(tmp_path / "saved"), REQUESTS)] == pytest.approx(expected, abs=1e-4)
    edit_json(tmp_path / "saved" / "config_sentence_transformers.json", **PROMPT)
    with pytest.raises(ModelError, match="default prompt"):
        load(tmp_path / "saved")
