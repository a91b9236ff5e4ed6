"""Whatever the tokenizer and the script, text is scored exactly once or flagged.

The independent account of what was scored is the tokens' spelling, which owes nothing to offsets.
"""

import math
import random
import unicodedata
import warnings
from itertools import pairwise, product

import pytest
from tiny_models import causal_logprobs, tiny
from trained_tokenizers import FAMILIES, FRAMES, LINES, NORMALIZERS, trained_tokenizer

import rejoinder
from rejoinder.model_adapters import Request, RequestError, words_of
from rejoinder.model_adapters.hf.text.encoding import Encoder
from rejoinder.model_adapters.hf.text.pair_inputs import PairEncoder

KNOWN = " ".join(LINES).split()
STRANGE = ["Qgoat", "go\u200bat", "Q", "½", "猫", "cafe\u0301", "\u200b", "ｶﾞ", "</s>", "🦊"]
SETUPS = [
    (family, frame, normalizer)
    for (family, normalizer), frame in zip(product(FAMILIES, NORMALIZERS), list(FRAMES) * 6, strict=False)
]


def texts(seed, count):
    draw = random.Random(seed)
    for _ in range(count):
        words = [draw.choice(STRANGE if draw.random() < 0.08 else KNOWN) for _ in range(draw.randint(2, 6))]
        yield "".join(word + draw.choice([" ", " ", " ", "", "  "]) for word in words).strip()


def spelling(tokenizer, family, ids):
    """The tokens' bytes, without spaces."""
    pieces = tokenizer.convert_ids_to_tokens(list(ids))
    if family.startswith("byte_level"):
        return "".join(pieces).replace("Ġ", "")
    return "".join(piece.removeprefix("##") for piece in pieces).replace("▁", "")


def written(tokenizer, family, text):
    """The same of a text."""
    backend = tokenizer.backend_tokenizer
    text = (backend.normalizer.normalize_str(text) if backend.normalizer else text).replace(" ", "")
    if family.startswith("byte_level"):
        return "".join(piece for piece, _ in backend.pre_tokenizer.pre_tokenize_str(text)).replace("Ġ", "")
    return text


def scored(entry):
    return entry.target.ids[entry.target.start : entry.target.stop]


@pytest.mark.parametrize("setup", SETUPS, ids="-".join)
def test_scored_tokens_spell_the_scored_characters_or_a_flag_is_raised(setup):
    family, tokenizer, draw = setup[0], trained_tokenizer(*setup), random.Random(1)
    encoders = [Encoder(tokenizer, causal=causal, limit=512) for causal in (True, False)]
    encoders[0].choose_start("auto")
    outcomes = {"exact": 0, "straddling": 0, "unknown": 0}
    for text in texts(0, 60):
        low = draw.randrange(len(text))
        span = (low, draw.randint(low + 1, len(text)))
        requests = [Request(text), Request(text, span), Request(text, context=()), Request(text, context=("she",))]
        for request, encoder in product(requests, encoders):
            asked = text[slice(*request.span or (0, None))]
            try:
                (entry,) = encoder.encode([request])
            except RequestError:
                # Only text that has no token of its own may be refused.
                is_strange = bool(set(text) - set(" ".join(LINES)))
                assert request.span
                assert is_strange or all(unicodedata.category(character)[0] in "MZ" for character in asked), request
                continue
            is_exact = spelling(tokenizer, family, scored(entry)) == written(tokenizer, family, asked)
            if entry.unknown_tokens:
                outcomes["unknown"] += 1
            elif entry.straddling_tokens:
                assert not is_exact or asked != asked.rstrip() or family == "unsplit", request
                outcomes["straddling"] += 1
            else:
                assert is_exact, request
                outcomes["exact"] += 1
    assert outcomes["exact"] > 150 and outcomes["straddling"] > 0


@pytest.mark.parametrize("setup", SETUPS, ids="-".join)
def test_a_text_counts_as_unknown_exactly_if_its_tokens_do_not_spell_it(setup):
    family, tokenizer = setup[0], trained_tokenizer(*setup)
    encoder, pairs = Encoder(tokenizer, causal=False, limit=512), PairEncoder(tokenizer, 512)
    normalizer = tokenizer.backend_tokenizer.normalizer
    for text in texts(2, 80):
        (entry,) = encoder.encode([Request(text)])
        is_erased = normalizer and any(not normalizer.normalize_str(character) for character in text)
        is_whole = spelling(tokenizer, family, scored(entry)) == written(tokenizer, family, text) and not is_erased
        assert (entry.unknown_tokens == 0) == is_whole, text
        assert pairs.unknown_tokens(Request(text, context=())) == entry.unknown_tokens


@pytest.mark.parametrize("setup", SETUPS, ids="-".join)
def test_words_share_out_the_tokens_and_are_what_is_masked(setup):
    family, tokenizer = setup[0], trained_tokenizer(*setup)
    encoder = Encoder(tokenizer, causal=False, limit=512, pll="within_word_l2r")
    for text in texts(3, 60):
        (entry,) = encoder.encode([Request(text)])
        words, ids = words_of(text, entry.offsets), scored(entry)
        assert [token for word in words for token in word.tokens] == list(range(len(ids)))
        assert "".join(text[word.start : word.end] for word in words).replace(" ", "") == text.replace(" ", "")
        assert all(first.end <= second.start for first, second in pairwise(words))
        if entry.unknown_tokens:
            continue
        for word in words:
            own = [ids[token] for token in word.tokens]
            assert spelling(tokenizer, family, own) == written(tokenizer, family, text[word.start : word.end]), text
            ends = {entry.target.hidden_until[token] - entry.target.start for token in word.tokens}
            assert ends == {word.tokens[-1] + 1}


@pytest.mark.parametrize("setup", SETUPS[::2], ids="-".join)
def test_words_add_up_to_their_sentence(setup):
    tokenizer = trained_tokenizer(*setup)
    model = tiny("gpt2", tokenizer, max_position_embeddings=256)
    sentences = [text for text in texts(4, 12) if "</s>" not in text]
    with warnings.catch_warnings(action="ignore"):
        rows = rejoinder.surprisal(model, sentences, tokenizer=tokenizer, word_boundary=False)
    prefix = tokenizer.convert_tokens_to_ids(["<s>", "<sop>"] if setup[1] == "two" else ["<s>"])
    for number, sentence in enumerate(sentences, 1):
        ids = prefix + tokenizer(sentence, add_special_tokens=False).input_ids
        values = [row["surprisal"] for row in rows if row["text"] == number and not math.isnan(row["surprisal"])]
        assert sum(values) == pytest.approx(-sum(causal_logprobs(model, ids)[len(prefix) - 1 :]), abs=2e-3)
