"""Spans that tokens do not fit, text that no token covers, and what a word is."""

import math

import pytest
import torch
from tiny_models import BERT, GPT2, masked_logprob, preview, real, scores, tiny, tokenizer_of
from tokenizers import AddedToken
from trained_tokenizers import trained_tokenizer
from transformers import AutoModelForMaskedLM, AutoModelForSeq2SeqLM, MBart50Tokenizer

import rejoinder
from rejoinder.model_adapters import Options, Request, adopt_model, words_of
from rejoinder.model_adapters.hf.text.encoding import Encoder

XLMR = "FacebookAI/xlm-roberta-base"
SEQ2SEQ = {"decoder_layers": 1, "decoder_attention_heads": 4, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}


def slot(marked):
    before, rest = marked.split("[")
    inside, after = rest.split("]")
    return Request(before + inside + after, (len(before), len(before + inside)))


def words(model, tokenizer, text, **settings):
    return {row["word"]: row["surprisal"] for row in rejoinder.surprisal(model, text, tokenizer=tokenizer, **settings)}


@pytest.mark.downloads
def test_a_token_that_reaches_beyond_its_slot_is_counted():
    cases = {"she walk[ed]": 1, "she [walked]": 0, 'said "[no.]"': 1, "she [walk]ed": 1, "she  [walked] off": 0}
    assert [score.straddling_tokens for score in scores(real(GPT2), list(map(slot, cases)))] == list(cases.values())


@pytest.mark.downloads
def test_a_fused_particle_is_counted_and_a_line_break_read_as_a_space_is_not():
    assert "には" in tokenizer_of(XLMR).tokenize("私は東京には行きません。")
    requests = [
        slot("私は東京[に]は行きません。"),
        slot("私は東京[には]行きません。"),
        Request("Yes.", context=("Tea?",)),
    ]
    entries = Encoder(tokenizer_of(XLMR), causal=False, limit=512).encode(requests)
    assert [entry.straddling_tokens for entry in entries] == [1, 0, 0]


def test_a_token_that_joins_the_contexts_line_break_to_the_response_is_warned_of():
    tokenizer = trained_tokenizer()
    tokenizer.add_tokens([AddedToken("\nNo", normalized=False)])
    with pytest.warns(UserWarning, match="1 texts, such as 'No way'.*outside the text"):
        words(tiny("gpt2", tokenizer), tokenizer, ["No way", "Yes"], context="Tea?")


def test_a_character_that_the_tokenizer_drops_is_unknown_and_has_no_surprisal():
    tokenizer = trained_tokenizer("metaspace_no_unknown")
    assert tokenizer("Qgoat").input_ids == tokenizer("goat").input_ids
    with pytest.warns(UserWarning, match="1 tokens are unknown"):
        words(tiny("gpt2", tokenizer), tokenizer, "Qgoat")
    # It drops the line break too, and the library's offsets then put the response inside the context.
    (entry,) = Encoder(tokenizer, causal=True, limit=512).encode([Request("家", context=("she",))])
    assert (entry.offsets, entry.unknown_tokens) == ([(0, 1)], 1)
    assert tokenizer.decode(entry.target.ids[entry.target.start :]) == "家"
    tokenizer = trained_tokenizer("wordpiece", normalizer="uncased")
    with pytest.warns(UserWarning, match="1 tokens are unknown"):
        assert math.isnan(words(tiny("gpt2", tokenizer), tokenizer, "she \u200b walked")["\u200b"])


@pytest.mark.downloads
def test_the_word_that_is_masked_is_the_word_that_is_reported():
    tokenizer = tokenizer_of(BERT)
    model, ids = tiny("bert", tokenizer, AutoModelForMaskedLM), tokenizer("He didn't go").input_ids
    assert tokenizer.convert_ids_to_tokens(ids[2:5]) == ["didn", "'", "t"]
    expected = sum(masked_logprob(model, ids, range(first, 5), tokenizer.mask_token_id) for first in (2, 3, 4))
    assert words(model, tokenizer, "He didn't go", pll="within_word_l2r")["didn't"] == pytest.approx(
        -expected, abs=1e-3
    )


def test_a_sentence_without_spaces_is_not_one_word():
    tokenizer, text = trained_tokenizer("unigram", "both"), "私は学校に行きません。"
    model, ids = tiny("bert", tokenizer, AutoModelForMaskedLM), tokenizer(text).input_ids
    with pytest.warns(UserWarning, match="no spaces between words"):
        rows = rejoinder.surprisal(model, text, tokenizer=tokenizer, pll="within_word_l2r")
    pieces = tokenizer.tokenize(text)
    assert [row["word"] for row in rows] == [piece.strip("▁") for piece in pieces if piece != "▁"] and len(rows) > 3
    for row, position in zip(reversed(rows[1:]), range(len(ids) - 2, 0, -1), strict=False):
        assert -row["surprisal"] == pytest.approx(
            masked_logprob(model, ids, [position], tokenizer.mask_token_id), abs=1e-4
        )


def test_words_that_share_a_token_share_a_row():
    assert words_of("out of the way", [(0, 3), (3, 10), (10, 11), (11, 14)]) == [
        (0, 3, [0]),
        (4, 10, [1]),
        (11, 14, [2, 3]),
    ]
    tokenizer = trained_tokenizer()
    tokenizer.add_tokens(["of the"])
    with pytest.warns(UserWarning, match="'of the', hold several words"):
        assert list(words(tiny("gpt2", tokenizer), tokenizer, "out of the way")) == ["out", "of the", "way"]


def test_a_response_is_framed_as_target_text():
    pieces = [(piece, -1.0) for piece in ("<s>", "<pad>", "</s>", "<unk>", "▁", *"abehnostwy")]
    tokenizer = MBart50Tokenizer(vocab=pieces, src_lang="en_XX", tgt_lang="de_DE")
    model = tiny("mbart", tokenizer, AutoModelForSeq2SeqLM, init_std=0.3, **SEQ2SEQ)
    adapter, request = adopt_model(model, tokenizer, Options()), Request("yes", context=("tea",))
    inputs = tokenizer("tea", text_target="yes", return_tensors="pt")
    with torch.no_grad():
        expected = model(**inputs).logits.log_softmax(-1).gather(-1, inputs.labels[..., None])[0, 1:-1, 0]
    assert scores(adapter, [request])[0].logprobs == pytest.approx(expected.tolist(), abs=1e-4)
    shown = preview(adapter, request).tokens
    assert "".join(token.text for token in shown) == "en_XX tea</s>de_DE yes</s>"
    assert "".join(token.text for token in shown if token.is_scored) == " yes"


@pytest.mark.parametrize("kind", ["causal", "masked", "seq2seq"])
def test_tokens_and_flaws_are_shown_without_running_the_network(kind):
    tokenizer = trained_tokenizer("unigram", "both", "nfkc")
    model = {
        "causal": lambda: tiny("gpt2", tokenizer),
        "masked": lambda: tiny("bert", tokenizer, AutoModelForMaskedLM),
        "seq2seq": lambda: tiny("bart", tokenizer, AutoModelForSeq2SeqLM, **SEQ2SEQ),
    }[kind]()
    adapter = adopt_model(model, tokenizer, Options())
    requests = [Request("she walked", context=("Q",)), Request("no", context=("she " * 200,))]
    if kind != "seq2seq":
        requests.append(slot("she wal[k]ed"))
    found = scores(adapter, requests)
    model.get_input_embeddings().register_forward_pre_hook(lambda *_: pytest.fail("The network ran."))
    shown, flaws = zip(*map(adapter.plan(requests).preview, requests), strict=True)
    assert list(flaws) == [(score.unknown_tokens, score.truncated_tokens, score.straddling_tokens) for score in found]
    assert all(own[index] for index, own in enumerate(flaws))
    assert [sum(token.is_scored for token in own) for own in shown] == [len(score.logprobs) for score in found]
    assert "".join(token.text for token in shown[0] if token.is_scored) == " she walked"
    assert shown[0][0] == ("<s>", False)


def test_a_part_of_a_character_is_shown_as_bytes():
    tokenizer = trained_tokenizer()
    shown, _ = preview(adopt_model(tiny("gpt2", tokenizer), tokenizer, Options()), Request("þ", context=("",)))
    assert shown == [("<s>", False), ("\n", False), ("\\xc3", True), ("\\xbe", True)]
