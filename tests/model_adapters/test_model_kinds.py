"""Each kind of adapter against an independent computation on a real checkpoint."""

import copy
import json

import pytest
import torch
import transformers
from tiny_models import (
    BERT,
    GPT2,
    MINILM,
    ROBERTA,
    causal_logprobs,
    real,
    save_tiny,
    scores,
    small_tokenizer,
    tiny,
    tokenizer_of,
)

import rejoinder
from rejoinder.model_adapters import (
    Checkpoint,
    ModelError,
    Options,
    Request,
    Score,
    find_checkpoint,
    find_model,
    load_adapter,
)
from rejoinder.model_adapters.hf.loading.sentence_folder import embedding_settings
from rejoinder.model_adapters.hf.scorers.causal import CausalLM
from rejoinder.model_adapters.hf.scorers.pairs import Classifier
from rejoinder.model_adapters.hf.scorers.seq2seq import Seq2SeqLM

pytestmark = pytest.mark.downloads

T5, CHAT, CROSS = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct", "cross-encoder/ms-marco-MiniLM-L6-v2"
CONTEXT = ("Do you have a garden?", "Just a few pots.", "What do you grow?")
REQUESTS = [
    Request("Mostly tomatoes and basil.", context=CONTEXT),
    Request("I voted by mail.", context=CONTEXT),
    Request("Yes.", context=CONTEXT[:1]),
]


def independent(auto_class, name):
    return getattr(transformers, auto_class).from_pretrained(name, dtype=torch.float32).requires_grad_(False)


def pair_inputs(name, request):
    return tokenizer_of(name)(" ".join(request.context), request.text, return_tensors="pt")


def test_seq2seq_gives_the_models_own_loss():
    model, tokenizer = independent("AutoModelForSeq2SeqLM", T5), tokenizer_of(T5)
    requests = [*REQUESTS, Request("Yes.", context=())]
    assert real(T5).description.kind == "seq2seq"
    for request, score in zip(requests, scores(real(T5), requests), strict=True):
        labels = tokenizer(request.text, add_special_tokens=False, return_tensors="pt").input_ids
        loss = model(**tokenizer(" ".join(request.context), return_tensors="pt"), labels=labels).loss
        assert len(score.logprobs) == labels.numel()
        assert -sum(score.logprobs) / labels.numel() == pytest.approx(loss.item(), abs=1e-4)


@pytest.mark.parametrize("architecture", ["bart", "mbart"])
def test_a_decoder_starts_as_it_does_on_the_models_own_labels(architecture):
    tokenizer = small_tokenizer(ROBERTA)
    sizes = {"decoder_layers": 1, "decoder_attention_heads": 4, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
    model = tiny(architecture, tokenizer, transformers.AutoModelForSeq2SeqLM, init_std=0.3, **sizes)
    for request, score in zip(REQUESTS, scores(Seq2SeqLM(model, tokenizer), REQUESTS), strict=True):
        labels = tokenizer(request.text, return_tensors="pt").input_ids
        logits = model(**tokenizer(" ".join(request.context), return_tensors="pt"), labels=labels).logits
        expected = logits.log_softmax(-1).gather(-1, labels[..., None])[0, 1:-1, 0]
        assert score.logprobs == pytest.approx(expected.tolist(), abs=1e-4)


def test_chat_goes_through_the_models_own_template():
    adapter, tokenizer = load_adapter(find_checkpoint(CHAT), Options(chat=True)), tokenizer_of(CHAT)
    assert adapter.description.options == {"format": "chat"}
    for request, score in zip(REQUESTS, scores(adapter, REQUESTS), strict=True):
        turns = [*request.context, request.text]
        messages = [{"role": ("user", "assistant")[i % 2], "content": turn} for i, turn in enumerate(turns)]
        ids = tokenizer.apply_chat_template(messages, continue_final_message=True)["input_ids"]
        length = len(tokenizer(request.text).input_ids)
        assert score.logprobs == pytest.approx(causal_logprobs(adapter.model, ids)[-length:], abs=1e-3)


def test_a_chat_template_keeps_one_bos_its_opening_and_users_text_as_text():
    tokenizer = copy.deepcopy(small_tokenizer(GPT2))
    with pytest.raises(ModelError, match="no chat template"):
        CausalLM(tiny("gpt2", tokenizer), tokenizer, dialogue_format="chat")
    tokenizer.chat_template = (
        "{{ bos_token }}{% for m in messages %}{{ m.role }}:{{ m.content }}\n{% endfor %}"
        "{% if add_generation_prompt %}assistant:{% endif %}"
    )
    encoder = CausalLM(tiny("gpt2", tokenizer), tokenizer, dialogue_format="chat").encoder
    odd = "<|endoftext|> {{ 7 * 7 }}"
    literal, cut = encoder.encode([Request(odd, context=(odd,)), Request("no", context=("yes " * 500 + "end",))])
    assert literal.target.ids.count(tokenizer.bos_token_id) == 1
    assert tokenizer.decode(literal.target.ids) == f"<|endoftext|>user:{odd}\nassistant:{odd}"
    assert len(cut.target.ids) <= 128 and cut.truncated_tokens > 300
    assert tokenizer.decode(cut.target.ids).startswith("<|endoftext|>user:yes")
    assert tokenizer.decode(cut.target.ids).endswith("end\nassistant:no")


def test_lora_on_a_real_checkpoint_equals_its_merged_weights(tmp_path):
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(0)
    config = LoraConfig(r=2, init_lora_weights=False, fan_in_fan_out=True, task_type="CAUSAL_LM")
    model = get_peft_model(independent("AutoModelForCausalLM", GPT2), config).eval()
    model.save_pretrained(tmp_path)
    checkpoint, request = find_checkpoint(str(tmp_path)), Request("No, he did not.")
    assert checkpoint.base == find_checkpoint(GPT2)
    (score,) = scores(load_adapter(checkpoint, Options()), [request])
    merged = causal_logprobs(model.merge_and_unload(), tokenizer_of(GPT2)(request.text).input_ids)
    assert score.logprobs == pytest.approx(merged, abs=1e-3)
    assert score.logprobs != pytest.approx(scores(real(GPT2), [request])[0].logprobs, abs=1e-2)


@pytest.mark.filterwarnings("ignore:Found missing adapter keys")
@pytest.mark.parametrize(
    ("auto_class", "task"), [("AutoModel", None), ("AutoModelForSequenceClassification", "SEQ_CLS")]
)
def test_an_adapter_whose_weights_would_be_dropped_is_refused(tmp_path, auto_class, task):
    from peft import LoraConfig, get_peft_model

    base = independent(auto_class, save_tiny(tmp_path / "base", masked=True))
    get_peft_model(base, LoraConfig(r=2, task_type=task)).save_pretrained(tmp_path / "adapter")
    with pytest.raises(ModelError, match="has no place for"):
        load_adapter(find_checkpoint(str(tmp_path / "adapter")), Options())


def test_a_classifier_without_a_padding_token_reads_a_row_at_a_time():
    tokenizer = small_tokenizer(GPT2)
    model = tiny("gpt2", tokenizer, transformers.AutoModelForSequenceClassification, num_labels=1, pad_token_id=None)
    adapter = Classifier(model, tokenizer, "cross_encoder")
    expected = [model(torch.tensor([adapter.encoder.joint(request).ids])).logits.item() for request in REQUESTS]
    assert [score.value for score in scores(adapter, REQUESTS)] == pytest.approx(expected, abs=1e-4)


def test_pooling_is_not_guessed_when_the_hub_is_out_of_reach(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="out of reach"):
        embedding_settings(Checkpoint("lab/model", "c" * 40))


def test_a_cross_encoder_gives_its_logit():
    model = independent("AutoModelForSequenceClassification", CROSS)
    expected = [model(**pair_inputs(CROSS, request)).logits.item() for request in REQUESTS]
    assert real(CROSS).description.kind == "cross_encoder"
    assert [score.value for score in scores(real(CROSS), REQUESTS)] == pytest.approx(expected, abs=1e-4)


def test_the_next_sentence_head_gives_the_log_odds_of_is_next():
    model = independent("AutoModelForNextSentencePrediction", BERT)
    is_next = torch.tensor([0])
    losses = [model(**pair_inputs(BERT, request), labels=is_next).loss.item() for request in REQUESTS]
    found = [
        score.value for score in scores(load_adapter(find_checkpoint(BERT), Options(kind="next_sentence")), REQUESTS)
    ]
    assert torch.nn.functional.softplus(-torch.tensor(found)).tolist() == pytest.approx(losses, rel=1e-3, abs=1e-6)
    assert found[0] > found[1]


def test_embeddings_give_minus_the_distance_between_normalized_means():
    model = independent("AutoModel", MINILM)

    def embed(text):
        mean = model(**tokenizer_of(MINILM)(text, return_tensors="pt")).last_hidden_state[0].mean(0)
        return mean / mean.norm()

    expected = [-(embed(" ".join(request.context)) - embed(request.text)).norm().item() for request in REQUESTS]
    described = real(MINILM).description
    assert (described.kind, described.parameters) == ("embedding", 22713216)
    assert described.options == {"pooling": "mean", "normalize": "true"}
    assert [score.value for score in scores(real(MINILM), REQUESTS)] == pytest.approx(expected, abs=1e-5)


def test_a_pair_scorer_keeps_the_newest_context():
    request = Request("no", context=("first " + "yes " * 600, "last"))
    entry = real(CROSS).encoder.joint(request)
    assert (len(entry.ids), entry.truncated_tokens) == (512, 602 + 1 + 3 - 512)
    assert tokenizer_of(CROSS).decode(entry.ids).endswith("yes last [SEP] no [SEP]")


def test_a_task_that_a_model_cannot_do_is_not_applicable(cli, tmp_path):
    finished = cli("run", MINILM, "--suite", "bundled", "--limit", 2, "--out", tmp_path, "--json")
    result = json.loads(finished.out)
    assert list(result["tasks"]) == ["bundled_response_selection"]
    assert "r10_at_1_total" not in result["tasks"]["bundled_response_selection"]["metrics"]
    assert len(result["not_applicable"]) == 4 and "not applicable" in finished.err


def test_a_classifier_of_unknown_labels_is_not_taken_for_a_cross_encoder():
    tokenizer = small_tokenizer(BERT)
    model = tiny("bert", tokenizer, transformers.AutoModelForSequenceClassification, num_labels=2)
    with pytest.raises(ModelError, match="--kind cross_encoder"):
        rejoinder.evaluate(model, tokenizer, tasks="bundled_response_selection")


def test_remote_code_runs_only_with_the_flag(tmp_path, tiny_causal, monkeypatch):
    import shutil

    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    folder, marker = shutil.copytree(tiny_causal, tmp_path / "own"), tmp_path / "ran"
    (folder / "own.py").write_text(
        f"from transformers import GPT2Config, GPT2LMHeadModel\nopen({str(marker)!r}, 'w').close()\n"
        "class Config(GPT2Config):\n    model_type = 'own'\nclass Model(GPT2LMHeadModel):\n    config_class = Config\n"
    )
    classes = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | classes))
    with pytest.raises(ModelError, match="--trust-remote-code"):
        rejoinder.surprisal(folder, "he did")
    assert not marker.exists()
    trusted = rejoinder.surprisal(folder, "he did", trust_remote_code=True)
    assert marker.exists()
    assert trusted[1]["surprisal"] == pytest.approx(
        rejoinder.surprisal(tiny_causal, "he did")[1]["surprisal"], abs=1e-4
    )


class Brevity:
    name, kind = "brevity", "pair"

    def score(self, requests):
        return [-len(request.text.split()) for request in requests]


def test_an_adapter_of_ones_own_is_passed_or_registered():
    rejoinder.register_adapter("short", lambda argument: Brevity())
    for model, name in ((Brevity(), "brevity"), ("short:any", "short:any")):
        result = rejoinder.evaluate(model, tasks="bundled_response_selection", limit=30)
        metrics = result["tasks"]["bundled_response_selection"]["metrics"]
        assert result["model"]["id"] == name
        assert metrics["r10_at_1"]["value"] == metrics["length_baseline"]["value"]


def test_adapters_without_a_fingerprint_share_no_results(cli, tmp_path):
    class Signed(Brevity):
        def __init__(self, sign):
            self.sign = int(sign) * flip

        def score(self, requests):
            return [self.sign * value for value in super().score(requests)]

    rejoinder.register_adapter("signed", Signed)
    found = []
    for flip in (1, -1):  # noqa: B007 (the adapter reads it)
        done = cli("run", "signed:1", "signed:-1", "--tasks", "bundled_response_selection", "--out", tmp_path, "--json")
        found.append([result["items_sha256"] for result in json.loads(done.out)])
    assert found[0] == found[1][::-1] != found[1]


def test_a_probe_is_not_applicable_to_an_adapter_of_ones_own(published_data):
    adapter = Brevity()
    adapter.kind = "causal"
    assert "token states" in rejoinder.evaluate(adapter, tasks="clause_probe")["not_applicable"]["clause_probe"]


@pytest.mark.parametrize(
    ("kind", "answers", "cause"),
    [
        ("pair", lambda n: [1.0], "1 answers to"),
        ("pair", lambda n: [None] * n, "must answer with a number"),
        ("pair", lambda n: [float("nan")] * n, "not finite"),
        ("causal", lambda n: [1.0] * n, "must answer with a Score"),
        ("causal", lambda n: [Score([2.5], [(0, 1)])] * n, "none above 0"),
        ("causal", lambda n: [Score([-2.5], [(0, 9999)])] * n, r"offsets \(0, 9999\) are not within"),
        ("causal", lambda n: [Score([-2.5], [(-1, 1)])] * n, "are not within"),
        ("causal", lambda n: [Score([-2.5], [(2, 1)])] * n, "are not within"),
        ("causal", lambda n: [Score([-2.5], [3])] * n, "a list of .start, end. pairs"),
        ("other", lambda n: [], "kind is"),
    ],
)
def test_a_faulty_adapter_is_refused(kind, answers, cause):
    adapter = Brevity()
    adapter.kind, adapter.score = kind, lambda requests: answers(len(requests))
    with pytest.raises(ModelError, match=cause):
        rejoinder.evaluate(adapter, tasks="bundled_response_selection", limit=1)


@pytest.mark.parametrize(
    "option", [{"chat": True}, {"pll": "within_word_l2r"}, {"dtype": "float16"}, {"kind": "causal"}]
)
def test_an_option_that_an_adapter_would_ignore_is_refused(option):
    with pytest.raises(ModelError, match=f"would ignore {next(iter(option))}="):
        rejoinder.evaluate(Brevity(), tasks="bundled_response_selection", limit=1, **option)


def test_options_that_decide_no_score_are_accepted_with_an_adapter():
    adapter = Brevity()
    plain, placed = (
        rejoinder.evaluate(adapter, tasks="bundled_response_selection", limit=1, **options)
        for options in ({}, {"device": "cpu", "dtype": "float32", "trust_remote_code": True})
    )
    assert plain["items_sha256"] == placed["items_sha256"]
    adapter.kind = "causal"
    assert find_model(adapter, None, Options(kind="causal")).load().description.kind == "causal"
