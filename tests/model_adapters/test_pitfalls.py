"""Ways in which a scorer gives a plausible wrong number."""

import copy
import random

import pytest
import torch
from tiny_models import (
    BERT,
    GPT2,
    MINILM,
    ROBERTA,
    causal_logprobs,
    masked_logprob,
    real,
    scores,
    small_tokenizer,
    tiny,
    tokenizer_of,
)
from tokenizers import processors
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

import rejoinder
from rejoinder.model_adapters import (
    ModelError,
    Options,
    Request,
    RequestError,
    adopt_model,
    find_checkpoint,
    load_adapter,
)
from rejoinder.model_adapters.hf.scorers.causal import CausalLM
from rejoinder.model_adapters.hf.scorers.masked import MaskedLM
from rejoinder.model_adapters.hf.text.encoding import Encoder

pytestmark = pytest.mark.downloads

PYTHIA, XLMR = "EleutherAI/pythia-70m", "FacebookAI/xlm-roberta-base"
QUICK = {"tasks": "bundled_target_preference", "limit": 2, "progress": False}


def encoded(tokenizer, request, causal=True, limit=512):
    return next(Encoder(tokenizer, causal=causal, limit=limit).encode([request]))


def write_task(folder, rows, body="text: '{{a}}{{b | optional}}'\nscore: sentence_total"):
    (folder / "rows.csv").write_text("item,c,a,b\n" + "\n".join(rows), encoding="utf-8")
    head = "data: rows.csv\nitem: item\nconditions: {c: '{{c}}'}\nmetrics: {m: {holds: x > y}}\n"
    (folder / "task.yaml").write_text(head + body)
    return folder / "task.yaml"


def test_a_half_precision_checkpoint_is_scored_in_float32():
    stored = AutoModelForCausalLM.from_pretrained(PYTHIA)
    request = Request("The nurse adopted a rescue dog.")
    adapters = load_adapter(find_checkpoint(PYTHIA), Options()), adopt_model(stored, tokenizer_of(PYTHIA), Options())
    assert stored.dtype == torch.float16
    expected = causal_logprobs(stored.float(), tokenizer_of(PYTHIA)(request.text).input_ids)
    for adapter in adapters:
        assert (adapter.description.dtype, adapter.description.engine) == ("float32", "packed")
        assert scores(adapter, [request])[0].logprobs == pytest.approx(expected, abs=5e-3)


def test_scores_that_are_not_finite_are_refused():
    model = tiny("gpt2", small_tokenizer(GPT2), max_position_embeddings=512)
    model.transformer.wpe.weight.data[60:] = float("nan")
    with pytest.raises(ModelError, match=r"bundled_target_preference, item .*not finite"):
        rejoinder.evaluate(model, small_tokenizer(GPT2), **QUICK)


def test_roberta_is_masked_and_is_refused_as_a_causal_model():
    assert real(ROBERTA).description.kind == "masked"
    with pytest.raises(ModelError, match="looks at later tokens"):
        load_adapter(find_checkpoint(ROBERTA), Options(kind="causal"))
    with pytest.raises(ModelError, match="looks at later tokens"):
        adopt_model(tiny("bert", small_tokenizer(BERT)), small_tokenizer(BERT), Options())


def test_a_missing_head_is_refused():
    with pytest.raises(ModelError, match=r"lacks weights .*cls\.predictions"):
        load_adapter(find_checkpoint(MINILM), Options(kind="masked"))


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    tiny("gpt2", small_tokenizer(GPT2)).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="has no tokenizer"):
        load_adapter(find_checkpoint(str(tmp_path)), Options())


def test_the_callers_model_and_tokenizer_are_left_as_they_were():
    tokenizer = copy.deepcopy(small_tokenizer(GPT2))
    tokenizer.backend_tokenizer.enable_truncation(3)
    model = tiny("gpt2", tokenizer, resid_pdrop=0.5)
    expected = scores(CausalLM(model, small_tokenizer(GPT2)), [Request("Ann said no.")])
    model.train().transformer.h[0].eval()

    def state():
        modules = [(m.training, "forward" in vars(m), len(m._forward_pre_hooks)) for m in model.modules()]
        return modules, tokenizer.backend_tokenizer.to_str(), tokenizer.pad_token, torch.get_rng_state().tolist()

    before = state()
    assert scores(adopt_model(model, tokenizer, Options()), [Request("Ann said no.")]) == expected
    assert state() == before


@pytest.mark.parametrize(("text", "start", "token"), [("B: Yes", 3, " Yes"), ("I know", 4, " know")])
def test_a_token_that_spans_the_join_is_scored(text, start, token):
    tokenizer = tokenizer_of(GPT2)
    (score,) = scores(real(GPT2), [Request(text, (start, len(text)))])
    assert [text[slice(*offset)] for offset in score.offsets] == [token]
    expected = causal_logprobs(real(GPT2).model, [tokenizer.bos_token_id, *tokenizer(text).input_ids])
    assert score.logprobs == pytest.approx(expected[-1:], abs=1e-4)


@pytest.mark.parametrize("template", ["$A", "<|endoftext|> $A", "<|endoftext|> $A <|endoftext|>"])
def test_a_response_gets_exactly_one_bos_and_no_end_token(template):
    tokenizer = copy.deepcopy(tokenizer_of(GPT2))
    bos = tokenizer.bos_token_id
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(template, None, [("<|endoftext|>", bos)])
    target = encoded(tokenizer, Request("Yes.", context=("Tea?",))).target
    assert target.ids == (bos, *tokenizer_of(GPT2)("Tea?\nYes.").input_ids)
    assert tokenizer.decode(target.ids[target.start : target.stop]) == "Yes."


@pytest.mark.parametrize("name", [GPT2, ROBERTA, BERT, XLMR])
def test_special_tokens_in_a_stimulus_stay_text(name):
    tokenizer = tokenizer_of(name)
    text = f"He typed {' and '.join(tokenizer.all_special_tokens)} twice."
    target = encoded(tokenizer, Request(text, context=()), causal=name == GPT2).target
    scored = target.ids[target.start : target.stop]
    assert not set(scored) & set(tokenizer.all_special_ids)
    assert tokenizer.decode(scored).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("name", [ROBERTA, BERT, XLMR])
def test_ordinary_text_is_tokenized_as_the_tokenizer_does(name):
    text = 'Zoë said, "3 < 4, so he didn\'t."'
    assert (
        list(encoded(tokenizer_of(name), Request(text), causal=False).target.ids) == tokenizer_of(name)(text).input_ids
    )


def test_a_slot_is_a_position_not_a_word():
    text, tokenizer = "The man who did the dishes says he did not.", tokenizer_of(ROBERTA)
    ids = tokenizer(text).input_ids
    first, second = (position for position, token in enumerate(ids) if tokenizer.decode(token) == " did")
    (score,) = scores(real(ROBERTA), [Request(text, (text.rindex("did"), text.rindex("did") + 3))])
    right, wrong = (masked_logprob(real(ROBERTA).model, ids, [at], tokenizer.mask_token_id) for at in (second, first))
    assert score.logprobs == pytest.approx([right], abs=1e-4)
    assert abs(right - wrong) > 0.1


def test_every_piece_of_a_slot_is_scored_left_to_right():
    text, tokenizer = "She plays the harpsichord well.", tokenizer_of(ROBERTA)
    ids = tokenizer(text).input_ids
    pieces = list(range(4, len(ids) - 3))
    assert len(pieces) > 1 and tokenizer.decode([ids[piece] for piece in pieces]) == " harpsichord"
    expected = [
        masked_logprob(real(ROBERTA).model, ids, pieces[i:], tokenizer.mask_token_id) for i in range(len(pieces))
    ]
    assert scores(real(ROBERTA), [Request(text, (14, 25))])[0].logprobs == pytest.approx(expected, abs=1e-4)


def test_one_pass_serves_all_of_a_slots_candidates():
    requests = [Request(f"No, he {aux} not.", (7, 7 + len(aux))) for aux in ("did", "does", "was")]
    assert real(ROBERTA).plan(requests).tokens == len(tokenizer_of(ROBERTA)("No, he did not.").input_ids)


def test_unknown_tokens_are_counted_and_their_tie_earns_half(tmp_path):
    tokenizer = small_tokenizer(BERT)
    task = write_task(tmp_path, ["1,x,he said 🙂,", "1,y,he said 🙁,"])
    with pytest.warns(UserWarning, match="2 tokens or characters are unknown"):
        result = rejoinder.evaluate(tiny("bert", tokenizer, AutoModelForMaskedLM), tokenizer, tasks=task)["tasks"][
            "task"
        ]
    assert (result["unknown_tokens"], result["metrics"]["m"]["value"], result["metrics"]["m"]["ties"]) == (2, 0.5, 1)


def test_a_one_token_sentence_and_an_empty_response_name_their_item(tmp_path, tiny_causal):
    with pytest.raises(ModelError, match=r"item seven y: the sentence is one token"):
        rejoinder.evaluate(
            tiny_causal, tasks=write_task(tmp_path, ["seven,x,he did,", "seven,y,a,"]), start_token="if_needed"
        )
    dialogue = "context: '{{a}}'\nresponse: '{{b | optional}}'\nscore: total"
    with pytest.raises(rejoinder.TaskError, match=r"row 3.*item seven is empty"):
        rejoinder.evaluate(tiny_causal, tasks=write_task(tmp_path, ["seven,x,hi,yes", "seven,y,hi,"], dialogue))
    with pytest.raises(RequestError, match="empty"):
        encoded(tokenizer_of(BERT), Request("\u200b", context=("hi",)), causal=False)


@pytest.mark.parametrize(("name", "limit"), [(GPT2, 1024), (ROBERTA, 512)])
def test_the_oldest_context_is_cut_and_an_over_long_response_is_refused(name, limit):
    adapter, tokenizer = real(name), tokenizer_of(name)
    request = Request("no", context=("first " + "yes " * 1100 + "last",))
    (entry,) = adapter.encoder.encode([request])
    whole = len(tokenizer(request.context[0] + "\nno").input_ids) + (name == GPT2)
    assert (len(entry.target.ids), entry.truncated_tokens) == (limit, whole - limit)
    assert entry.target.ids[0] == tokenizer.bos_token_id
    assert tokenizer.decode(entry.target.ids, skip_special_tokens=True).endswith("yes last\nno")
    assert scores(adapter, [request])[0].truncated_tokens == whole - limit
    for too_long in (Request("yes " * 1100, context=("hi",)), Request("yes " * 1100)):
        with pytest.raises(RequestError, match=f"the model reads {limit}"):
            adapter.plan([too_long])


def test_truncation_is_recorded_in_the_result(tmp_path, tiny_causal):
    rows = [f"1,x,{'yes ' * 1100},no", "1,y,hi,no"]
    task = write_task(tmp_path, rows, "context: '{{a}}'\nresponse: '{{b}}'\nscore: total")
    with pytest.warns(UserWarning, match="1 stimuli were cut to fit"):
        assert rejoinder.evaluate(tiny_causal, tasks=task)["tasks"]["task"]["truncated_stimuli"] == 1


@pytest.mark.parametrize("make", [CausalLM, lambda *parts: CausalLM(*parts, fast=False), MaskedLM])
def test_scores_do_not_depend_on_batch_or_order(make):
    tokenizer = small_tokenizer(ROBERTA)
    adapter = make(
        tiny("roberta", tokenizer, AutoModelForMaskedLM) if make is MaskedLM else tiny("gpt2", tokenizer), tokenizer
    )
    requests = [Request("he did " * length + end) for length in (1, 2, 9, 10, 11) for end in ("not.", "call")]
    random.Random(0).shuffle(requests)
    for request, together in zip(requests, scores(adapter, requests), strict=True):
        assert together.logprobs == pytest.approx(scores(adapter, [request])[0].logprobs, abs=1e-4)


def test_a_lora_adapter_with_added_tokens(tmp_path, tiny_causal):
    from peft import LoraConfig, get_peft_model

    tokenizer = copy.deepcopy(small_tokenizer(GPT2))
    tokenizer.add_tokens(["florist"])
    base = AutoModelForCausalLM.from_pretrained(tiny_causal)
    base.resize_token_embeddings(len(tokenizer), pad_to_multiple_of=64)
    model = get_peft_model(
        base, LoraConfig(r=2, init_lora_weights=False, fan_in_fan_out=True, task_type="CAUSAL_LM")
    ).eval()
    model.save_pretrained(tmp_path, save_embedding_layers=True)
    tokenizer.save_pretrained(tmp_path)
    expected = causal_logprobs(model, tokenizer("The florist said no.").input_ids)
    for adapter in (load_adapter(find_checkpoint(str(tmp_path)), Options()), adopt_model(model, tokenizer, Options())):
        assert scores(adapter, [Request("The florist said no.")])[0].logprobs == pytest.approx(expected, abs=1e-4)


def test_batches_shrink_when_memory_runs_out():
    tokenizer = small_tokenizer(GPT2)
    adapter = CausalLM(tiny("gpt2", tokenizer), tokenizer, fast=False)
    requests = [Request(f"he did not call {letter}") for letter in "abcdefghijklmnop"]
    expected, room = scores(adapter, requests), [30]

    def limited_memory(module, args, kwargs):
        if kwargs["input_ids"].numel() > room[0]:
            raise torch.OutOfMemoryError

    adapter.model.register_forward_pre_hook(limited_memory, with_kwargs=True)
    for found, wanted in zip(scores(adapter, requests), expected, strict=True):
        assert found.logprobs == pytest.approx(wanted.logprobs, abs=1e-4)
    room[0] = 1
    with pytest.raises(ModelError, match=r"Out of memory.*bfloat16"):
        scores(adapter, requests)


def test_logits_are_never_held_for_a_whole_batch():
    adapter, sizes = real(GPT2), []
    requests = [Request(f"{number} and " * 20) for number in range(10)]
    with adapter.model.lm_head.register_forward_hook(lambda module, args, logits: sizes.append(logits.numel())):
        steps = list(adapter.plan(requests).steps)
    assert max(sizes) <= 8_000_000 < max(step.tokens for step in steps) * adapter.network.vocabulary


def test_a_device_map_and_bfloat16(tiny_causal, tmp_path):
    from accelerate import dispatch_model

    request, checkpoint = Request("Ann said no."), find_checkpoint(str(tiny_causal))
    expected = scores(load_adapter(checkpoint, Options()), [request])[0].logprobs
    places = {"transformer.wte": "cpu", "lm_head": "cpu"} | {
        f"transformer.{m}": "disk" for m in ("wpe", "drop", "h", "ln_f")
    }
    offloaded = dispatch_model(AutoModelForCausalLM.from_pretrained(tiny_causal), places, offload_dir=tmp_path)
    for adapter in (
        load_adapter(checkpoint, Options(device_map="auto")),
        adopt_model(offloaded, small_tokenizer(GPT2), Options()),
    ):
        assert adapter.packed and scores(adapter, [request])[0].logprobs == pytest.approx(expected, abs=1e-4)
    half = load_adapter(checkpoint, Options(dtype="bfloat16"))
    assert half.description.dtype == "bfloat16"
    assert scores(half, [request])[0].logprobs == pytest.approx(expected, abs=0.3)
