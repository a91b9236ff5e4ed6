"""A local model's answers to a prompt, against plain passes."""

import math

import pytest
import torch
import transformers
from homemade import END, byte_tokenizer, load, save
from tiny_models import causal_logprobs, real, scores, tokenizer_of
from tokenizers import Tokenizer, models, pre_tokenizers

from rejoinder.model_adapters import ModelError, Request

PROMPT = "The dog barked.\n\n1) yes\n2) no\nthe"
CHAT = "{% for m in messages %}[{{ m.role }}]{{ m.content }}<|endoftext|>{% endfor %}"


def asked(adapter, prompt, labels):
    found = scores(adapter, [Request(label, context=(prompt,), is_answer=True) for label in labels])
    return [math.fsum(score.logprobs) for score in found]


def plain(model, tokenizer, before, answer):
    known, own = tokenizer(before).input_ids, tokenizer(answer).input_ids
    return sum(causal_logprobs(model, known + own)[-len(own) :])


@pytest.mark.parametrize("model_type", ["llama", "bloom"])
@pytest.mark.parametrize(("ending", "space"), [("", " "), ("\n", ""), (" ", "")])
def test_the_answer_continues_the_prompts_own_tokens(tmp_path, model_type, ending, space):
    """After a final space, " dog" would be one token that swallows it."""
    model, tokenizer, labels = save(tmp_path, model_type), byte_tokenizer(), ["1", "2", "dog", "he said no"]
    expected = [plain(model, tokenizer, f"<|endoftext|>{PROMPT}{ending}", space + label) for label in labels]
    assert asked(load(tmp_path), PROMPT + ending, labels) == pytest.approx(expected, abs=1e-4)


def test_labels_of_one_token_share_one_pass_even_without_packing(tmp_path):
    save(tmp_path, "bloom")
    adapter = load(tmp_path)
    requests = [Request(label, context=(PROMPT + "\n",), is_answer=True) for label in "1234"]
    assert adapter.description.engine == "padded"
    assert adapter.plan(requests).tokens == adapter.plan(requests[:1]).tokens


def test_a_chat_model_gets_the_prompt_as_a_message(tmp_path):
    tokenizer = byte_tokenizer()
    tokenizer.chat_template = CHAT
    model = save(tmp_path, tokenizer=tokenizer)
    before = f"[system]Be brief.<|endoftext|>[user]{PROMPT}<|endoftext|>[assistant]"
    found = asked(load(tmp_path, chat=True, system="Be brief."), PROMPT, "12")
    assert found == pytest.approx([plain(model, tokenizer, before, label) for label in "12"], abs=1e-4)


def test_a_chat_template_is_used_for_prompts_unless_that_is_turned_off(tmp_path):
    tokenizer = byte_tokenizer()
    tokenizer.chat_template = CHAT
    model = save(tmp_path, tokenizer=tokenizer)
    as_chat = [plain(model, tokenizer, f"[user]{PROMPT}<|endoftext|>[assistant]", label) for label in "12"]
    as_text = [plain(model, tokenizer, f"<|endoftext|>{PROMPT}", f" {label}") for label in "12"]
    by_default, turned_off = load(tmp_path), load(tmp_path, chat=False)
    assert asked(by_default, PROMPT, "12") == pytest.approx(as_chat, abs=1e-4)
    assert asked(turned_off, PROMPT, "12") == pytest.approx(as_text, abs=1e-4)
    assert asked(load(tmp_path, start_token="<|endoftext|>"), PROMPT, "12") == pytest.approx(as_text, abs=1e-4)
    assert (by_default.description.options, turned_off.description.options) == ({}, {"prompts": "plain"})
    reply = [Request("no", context=("the dog",))]
    assert scores(by_default, reply) == scores(turned_off, reply)


def test_an_option_s_text_counts_and_a_label_that_punctuation_follows_counts_once(tmp_path):
    model, tokenizer = save(tmp_path), byte_tokenizer()
    expected = sum(math.exp(plain(model, tokenizer, f"<|endoftext|>{PROMPT}", form)) for form in (" 2", " no"))
    (score,) = scores(load(tmp_path), [Request("2", context=(PROMPT,), is_answer=True, other_forms=("no",))])
    assert score.value == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("label", "other_forms", "added", "taken"),
    [("B", ("C",), ["B", "C"], ["Bo"]), ("B", ("Bo",), ["B"], []), ("B", None, ["B"], ["Bo"])],
)
def test_an_answer_whose_tokens_begin_with_a_label_counts_once(tmp_path, label, other_forms, added, taken):
    model, tokenizer = save(tmp_path), byte_tokenizer()

    def probability(texts):
        return sum(math.exp(plain(model, tokenizer, f"<|endoftext|>{PROMPT}", f" {text}")) for text in texts)

    answer = Request(label, context=(PROMPT,), is_answer=True, other_forms=other_forms, longer_answers=("Bo",))
    (score,) = scores(load(tmp_path), [answer])
    assert score.value == pytest.approx(probability(added) - probability(taken), abs=probability(["Bo"]) / 10)


def test_a_chat_and_a_plain_prompt_do_not_share_what_fuses(tmp_path):
    """The label and a full stop are one token after a space, and two without."""
    pieces = [END, *pre_tokenizers.ByteLevel.alphabet(), "Ġ4", "Ġ4."]
    backend = Tokenizer(models.BPE({piece: index for index, piece in enumerate(pieces)}, [("Ġ", "4"), ("Ġ4", ".")]))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=END, chat_template=CHAT)
    save(tmp_path, tokenizer=tokenizer)
    adapter = load(tmp_path)
    as_chat = Request("4", context=(PROMPT,), is_answer=True, other_forms=())
    both = [as_chat, as_chat._replace(start_token="none")]
    alone = [scores(adapter, [request])[0].value for request in both]
    assert [score.value for score in scores(adapter, both)] == pytest.approx(alone, rel=1e-4)


@pytest.mark.downloads
@torch.no_grad()
def test_a_label_counts_with_the_punctuation_that_a_token_fuses_on():
    name, prompt = "google/flan-t5-small", "Is ice hot?\n1. Surely\n2. Perhaps\n3. Hardly\n4. Definitely no\nAnswer:"
    adapter, tokenizer = real(name), tokenizer_of(name)

    def probability(ids):
        loss = adapter.model(**tokenizer(prompt, return_tensors="pt"), labels=torch.tensor([ids])).loss
        return math.exp(-loss.item() * len(ids))

    fused = [token for piece, token in tokenizer.get_vocab().items() if piece[:2] == "▁4" and piece[2:] in [*".,:;!)"]]
    bare, text = (tokenizer(form, add_special_tokens=False).input_ids for form in ("4", "Definitely no"))
    assert tokenizer.convert_tokens_to_ids("▁4.") in fused
    (score,) = scores(adapter, [Request("4", context=(prompt,), is_answer=True, other_forms=("Definitely no",))])
    assert score.value == pytest.approx(sum(map(probability, [bare, text, *([token] for token in fused)])), rel=1e-3)
    assert score.value > 2 * probability(bare)


def save_t5(folder):
    tokenizer = byte_tokenizer()
    tokenizer.model_max_length = 128
    return save(folder, "t5", tokenizer, auto_class=transformers.AutoModelForSeq2SeqLM, decoder_start_token_id=0)


@torch.no_grad()
def test_an_encoder_decoder_reads_the_prompt_and_writes_the_answer(tmp_path):
    model, tokenizer, labels = save_t5(tmp_path), byte_tokenizer(), ["1", "2", "he said no", "he said yes"]
    expected = []
    for label in labels:
        own = tokenizer(label, return_tensors="pt").input_ids
        expected.append(-model(**tokenizer(PROMPT, return_tensors="pt"), labels=own).loss.item() * own.numel())
    assert asked(load(tmp_path), PROMPT + " ", labels) == pytest.approx(expected, abs=1e-3)


def test_an_encoder_with_nothing_to_read_is_refused(tmp_path):
    save_t5(tmp_path)
    with pytest.raises(ModelError, match="the context is empty"):
        scores(load(tmp_path), [Request("yes", context=())])


@pytest.mark.parametrize("how", ["plain", "chat", "seq2seq"])
def test_a_long_prompt_is_refused_and_never_cut(tmp_path, how):
    tokenizer = byte_tokenizer()
    tokenizer.chat_template = CHAT
    if how == "seq2seq":
        save_t5(tmp_path)
    else:
        save(tmp_path, tokenizer=tokenizer)
    with pytest.raises(ModelError, match=r"the prompt needs \d+ tokens and the model reads 128"):
        asked(load(tmp_path, chat=how == "chat"), "dog " * 200, "12")
