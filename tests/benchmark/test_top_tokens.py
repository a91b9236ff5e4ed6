"""`--top`: a word's rank and the likeliest tokens in its place, beside plain transformers."""

import csv
import math

import pytest
import torch
from homemade import byte_tokenizer, save, wordpiece_tokenizer
from tiny_models import GPT2, tiny, tokenizer_of
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoModelForSeq2SeqLM
from transformers.convert_slow_tokenizer import bytes_to_unicode

import rejoinder
from rejoinder.model_adapters import ModelError


def assert_as_predicted(row, logits, token, spell, count):
    probabilities, order = logits.softmax(-1).sort(descending=True)
    assert int(row["rank"]) == 1 + order.tolist().index(token)
    places = range(1, count + 1)
    assert [row[f"top_{place}"] for place in places] == [spell(id_) for id_ in order[:count].tolist()]
    found = [float(row[f"top_{place}_probability"]) for place in places]
    assert found == pytest.approx(probabilities[:count].tolist(), abs=1e-4)


@pytest.mark.downloads
@torch.no_grad()
def test_a_real_model_in_python_and_in_the_command(cli, tmp_path):
    tokenizer, text = tokenizer_of(GPT2), "She drank unsweetened tea."
    encoding = tokenizer(f"{tokenizer.bos_token}Tea?\n{text}", return_offsets_mapping=True)
    logits = AutoModelForCausalLM.from_pretrained(GPT2)(torch.tensor([encoding.input_ids])).logits[0]
    assert cli("score", GPT2, text, "--context", "Tea?", "--top", 3, "--out", tmp_path / "top.csv").code == 0
    with (tmp_path / "top.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.DictReader(file))
    rows = rejoinder.surprisal(GPT2, text, context="Tea?", top=3, entropy=True)
    assert len(rows) == 4
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}

    def spelled(id_):
        return bytes(map(byte_of.get, tokenizer.convert_ids_to_tokens(id_))).decode(errors="backslashreplace")

    for row, line in zip(rows, written, strict=True):
        first = encoding.char_to_token(len(f"{tokenizer.bos_token}Tea?\n") + row["start"])
        for own in (row, line):
            assert_as_predicted(own, logits[first - 1], encoding.input_ids[first], spelled, 3)


@torch.no_grad()
def test_a_masked_model_gives_its_prediction_with_the_word_masked():
    tokenizer = wordpiece_tokenizer()
    model, ids = tiny("bert", tokenizer, AutoModelForMaskedLM), tokenizer("a cat").input_ids
    logits = model(torch.tensor([[*ids[:2], *[tokenizer.mask_token_id] * 3, ids[-1]]])).logits[0]
    rows = rejoinder.table_surprisal(model, [{"w": "a"}, {"w": "cat"}], word="w", tokenizer=tokenizer, top=2)
    assert_as_predicted(rows[1], logits[2], ids[2], tokenizer.convert_ids_to_tokens, 2)


@pytest.mark.filterwarnings("ignore:Without a start token")
def test_a_token_that_nothing_predicts_and_tokens_that_have_no_spelling(cli, tmp_path):
    size = len(byte_tokenizer()) + 2
    save(tmp_path, "gpt2", vocab_size=size)
    first, second = rejoinder.surprisal(tmp_path, "he said", start_token="none", top=size)
    assert math.isnan(first["rank"]) and first["top_1"] is None
    assert f"<token {size - 1}>" in second.values() and second[f"top_{second['rank']}"] == " said"
    printed = cli("score", tmp_path, "he said", "--start-token", "none", "--top", 1).out
    assert f"{second['rank']}  {second['top_1']!r} {second['top_1_probability']:.3f}" in printed
    with pytest.raises(ModelError, match=f"--top can be 1 to {size}"):
        rejoinder.surprisal(tmp_path, "he said", top=size + 1)


def test_a_model_that_shows_no_distribution_is_refused():
    tokenizer = byte_tokenizer()
    model = tiny("t5", tokenizer, AutoModelForSeq2SeqLM, d_ff=32, decoder_start_token_id=0)
    with pytest.raises(ModelError, match="--top"):
        rejoinder.surprisal(model, "he said", context="yes", tokenizer=tokenizer, top=1)
