"""Models and tokenizers that break a usual assumption about where a token is, or where it is predicted."""

import json
import string

import pytest
import torch
import transformers
from homemade import END, byte_tokenizer, load, save, wordpiece_tokenizer
from tiny_models import causal_logprobs, masked_logprob, scores, tiny
from tokenizers import normalizers, processors
from trained_tokenizers import trained_tokenizer

import rejoinder
from rejoinder.model_adapters import ModelError, Options, Reading, Request, RequestError, adopt_model, words_of
from rejoinder.model_adapters.hf.text.python_tokenizer import offsets_of
from rejoinder.model_adapters.start_choice import SENTENCES

MASKED = transformers.AutoModelForMaskedLM


@pytest.mark.parametrize("trims", [False, True])
@pytest.mark.parametrize("chat", [False, True])
@pytest.mark.parametrize(("reply", "first"), [("Quinn fed Zed", "Ġ"), ("said no", "Ġsaid")])
def test_a_space_that_is_inserted_after_a_line_break_belongs_to_the_reply(reply, first, chat, trims):
    tokenizer = byte_tokenizer(normalizers.Replace("\n", "\n "))
    tokenizer.backend_tokenizer.post_processor = processors.ByteLevel(trim_offsets=trims)
    tokenizer.chat_template = "{{ bos_token }}{% for m in messages %}{{ m.content }}\n{% endfor %}"
    model, ids = tiny("gpt2", tokenizer), tokenizer(f"{END}Who?\n{reply}").input_ids
    own = tokenizer.tokenize(f" {reply}")
    assert own[0] == first
    (score,) = scores(adopt_model(model, tokenizer, Options(chat=chat)), [Request(reply, context=("Who?",))])
    assert score.logprobs == pytest.approx(causal_logprobs(model, ids)[-len(own) :], abs=1e-4)
    assert score.straddling_tokens == 0


def test_a_space_that_is_inserted_after_a_final_line_break_is_not_scored():
    tokenizer = byte_tokenizer(normalizers.Replace("\n", "\n "))
    model, ids = tiny("gpt2", tokenizer), tokenizer(f"{END}no\n").input_ids
    (score,) = scores(adopt_model(model, tokenizer, Options()), [Request("no\n", context=())])
    assert score.logprobs == pytest.approx(causal_logprobs(model, ids)[:-1], abs=1e-4)


@pytest.mark.parametrize("context", [(), ("He said no. " * 9,)])
@pytest.mark.parametrize("at_the_limit", [False, True])
def test_the_word_boundary_correction_adds_no_token_to_the_input(at_the_limit, context):
    tokenizer, text = byte_tokenizer(), "The dog barked at night and he said no"
    own = tokenizer(text).input_ids
    length = len(own) + 3 if context else len(own) + 1
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4, "rope_theta": 1e4}
    model = tiny("phi3", tokenizer, original_max_position_embeddings=length, rope_parameters=rope)
    window = length if at_the_limit or context else None
    plain, corrected = scores(
        adopt_model(model, tokenizer, Options()),
        [Request(text, context=context, reading=Reading(window, word_boundary=on)) for on in (False, True)],
    )
    ids = [tokenizer.bos_token_id, *tokenizer("".join(f"{turn}\n" for turn in context) + text).input_ids[1 - length :]]
    assert plain.logprobs == pytest.approx(causal_logprobs(model, ids)[-len(own) :], abs=1e-4)
    ends = [id_ for token, id_ in tokenizer.get_vocab().items() if token.startswith(("Ġ", END))]
    with torch.no_grad():
        word_ends = model(torch.tensor([ids])).logits[0, -1].log_softmax(-1)[ends].logsumexp(0).item()
    assert sum(corrected.logprobs) == pytest.approx(sum(plain.logprobs) + word_ends, abs=1e-4)


def test_spaces_between_chinese_words_part_them_for_output_and_for_masking():
    tokenizer, text = trained_tokenizer("byte_level", "both"), "我们 在 家 吃饭 。"
    model, ids = tiny("bert", tokenizer, MASKED), tokenizer(text).input_ids
    rows = rejoinder.surprisal(model, text, tokenizer=tokenizer, pll="within_word_l2r")
    assert [row["word"] for row in rows] == text.split()
    end = 1 + len(tokenizer.tokenize("我们"))
    expected = sum(masked_logprob(model, ids, range(first, end), tokenizer.mask_token_id) for first in range(1, end))
    assert end > 2 and rows[0]["surprisal"] == pytest.approx(-expected, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("她\u3000晚上", "她|晚上"),
        ("我用 R 写字", "我|用|R|写|字"),
        ("好的。 再见", "好|的|。|再|见"),
        ("你好\n再见", "你|好|再|见"),
    ],
)
def test_only_a_space_between_two_words_of_such_a_script_shows_that_they_are_parted(text, words):
    characters = [(position, position + 1) for position in range(len(text))]
    assert [text[start:end] for start, end, _ in words_of(text, characters)] == words.split("|")


def trained_to_predict(tokenizer, early):
    """A few steps on the sentences that loading tries, which is all that a model this small can learn."""
    model = tiny("bert", tokenizer, MASKED, initializer_range=0.02, num_hidden_layers=1)
    ids = torch.tensor([tokenizer(sentence).input_ids[:24] for sentence in SENTENCES])
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(80):
        logits = model(ids.masked_fill(torch.rand(ids.shape) < 0.25, tokenizer.mask_token_id)).logits
        predictions = logits[:, :-1] if early else logits[:, 1:]
        torch.nn.functional.cross_entropy(predictions.flatten(0, 1), ids[:, 1:].flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()
    return model


@pytest.mark.parametrize("early", [0, 1])
def test_a_masked_model_is_read_where_it_predicts(early):
    tokenizer = wordpiece_tokenizer()
    model, ids = trained_to_predict(tokenizer, early), tokenizer("The dog ran.").input_ids
    expected = []
    for position in range(1, len(ids) - 1):
        masked = torch.tensor([[*ids[:position], tokenizer.mask_token_id, *ids[position + 1 :]]])
        expected.append(model(masked).logits[0, position - early].log_softmax(-1)[ids[position]].item())
    adapter = adopt_model(model, tokenizer, Options())
    assert scores(adapter, [Request("The dog ran.")])[0].logprobs == pytest.approx(expected, abs=1e-4)
    assert ("predicts" in adapter.description.options) == early
    assert adapter.description.engine == "masked positions"


def test_a_first_token_that_an_early_model_cannot_predict_is_refused():
    tokenizer = trained_tokenizer()
    adapter = adopt_model(trained_to_predict(tokenizer, early=True), tokenizer, Options())
    assert scores(adapter, [Request("she walked", (4, 10))])[0].logprobs
    with pytest.raises(RequestError, match="puts nothing before the first"):
        scores(adapter, [Request("she walked")])


def test_a_tokenizer_of_bytes_without_offsets(tmp_path):
    tokenizer, text = transformers.ByT5Tokenizer(), "Zoë said </s> no."
    model = save(tmp_path, "gpt2", tokenizer)
    values = causal_logprobs(model, [tokenizer.eos_token_id, *(byte + 3 for byte in f"Tea?\n{text}".encode())])[5:]
    rows = rejoinder.surprisal(tmp_path, text, context="Tea?", word_boundary=False)
    expected = {"Zoë": values[:4], "said": values[4:9], "</s>": values[9:14], "no.": values[14:]}
    assert {row["word"]: -row["surprisal"] for row in rows} == pytest.approx(
        {word: sum(own) for word, own in expected.items()}, abs=1e-3
    )
    (slot,) = scores(load(tmp_path), [Request(f"Tea?\n{text}", (7, 8))])
    assert (slot.logprobs, slot.unknown_tokens) == (pytest.approx(values[2:4], abs=1e-4), 0)


def test_byt5_itself(tmp_path):
    tokenizer = transformers.ByT5Tokenizer()
    model = save(tmp_path, "t5", tokenizer, auto_class=transformers.AutoModelForSeq2SeqLM, decoder_start_token_id=0)
    inputs = tokenizer("Tea?", text_target="Sí.", return_tensors="pt")
    expected = model(**inputs).logits.log_softmax(-1).gather(-1, inputs.labels[..., None])[0, :-1, 0]
    (score,) = scores(load(tmp_path), [Request("Sí.", context=("Tea?",))])
    assert score.logprobs == pytest.approx(expected.tolist(), abs=1e-4)
    assert list(score.offsets) == [(0, 1), (1, 2), (1, 2), (2, 3)]


def test_word_pieces_without_offsets_score_as_with_them(tmp_path):
    fast = wordpiece_tokenizer()
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(fast.get_vocab(), key=fast.get_vocab().get)))
    slow = transformers.BertJapaneseTokenizer(tmp_path / "vocab.txt", word_tokenizer_type="basic")
    requests = [Request("yes, añejo dog", context=("Is it\u200b a dog?",)), Request("the dogs ran", (4, 8))]
    classifier = tiny("bert", fast, transformers.AutoModelForSequenceClassification, num_labels=1)
    for model, asked in ((tiny("bert", fast, MASKED), requests), (classifier, requests[:1])):
        with_offsets, without = (
            scores(adopt_model(model, own, Options(pll="original")), asked) for own in (fast, slow)
        )
        for expected, found in zip(with_offsets, without, strict=True):
            assert [*found.logprobs, found.value] == pytest.approx([*expected.logprobs, expected.value], abs=1e-5)
            assert (found.unknown_tokens, found.straddling_tokens) == (expected.unknown_tokens, 0)
    with pytest.raises(ModelError, match=r"cannot keep the special token \[MASK\] as text"):
        scores(adopt_model(classifier, slow, Options()), [Request("a [MASK]", context=("yes",))])


def test_pieces_that_mark_the_end_of_a_word_go_to_their_word(tmp_path):
    pieces = ["<unk>", *string.ascii_letters, *(f"{letter}@@" for letter in string.ascii_letters), "\n", "do@@"]
    (tmp_path / "vocab.json").write_text(json.dumps({piece: id_ for id_, piece in enumerate(pieces)}))
    (tmp_path / "merges.txt").write_text("#version\nd o\n")
    tokenizer, text = transformers.CTRLTokenizer(tmp_path / "vocab.json", tmp_path / "merges.txt"), "a dog ran " * 9
    model = tiny("gpt2", tokenizer)
    rows = rejoinder.surprisal(model, text, tokenizer=tokenizer, start_token="a", word_boundary=False)
    values = iter(causal_logprobs(model, tokenizer(f"a {text}").input_ids))
    expected = [-sum(next(values) for _ in tokenizer.tokenize(word)) for word in text.split()]
    assert [row["surprisal"] for row in rows] == pytest.approx(expected, abs=1e-3)


def test_a_word_whose_tokens_depend_on_the_next_word_keeps_them():
    def encode(text):
        """As Moses does, it parts a full stop from its word only at the end of a sentence."""
        return [len(word) for word in (text.rstrip().removesuffix(".") + " ." * text.rstrip().endswith(".")).split()]

    assert offsets_of("Hi.\nyes", [3, 3], encode) == [(0, 3), (3, 7)]
