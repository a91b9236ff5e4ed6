"""Tiny random models with real tokenizers, and slow independent ways of scoring with them."""

import re
import string
from functools import cache

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer, BertTokenizer

from rejoinder.model_adapters import Options, Request, find_checkpoint, load_adapter

GPT2, ROBERTA, BERT = "distilbert/distilgpt2", "distilbert/distilroberta-base", "google-bert/bert-base-cased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

_SIZES = {
    "hidden_size": 32,
    "embedding_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 128,
    # Large weights, so that a token which sees the wrong context gets a clearly wrong score.
    "initializer_range": 0.3,
}


@cache
def real(name, **options):
    return load_adapter(find_checkpoint(name), Options(**options))


@cache
def tokenizer_of(name):
    return AutoTokenizer.from_pretrained(name)


@cache
def small_tokenizer(name):
    """The same kind of tokenizer with few tokens, which keeps a tiny model's head tiny."""
    text = (
        'Ann said, "The nurse, who has a dog, did not call," and Ben replied, "No, Wait no, he does is was would not."'
    )
    lines = [text, "yes no abcdefghijklmnopqrstuvwxyz.,?!'\n"]
    if name != BERT:
        return tokenizer_of(name).train_new_from_iterator(lines, 330)
    # WordPiece's trainer gives other pieces each time, which would make another model of the same seed.
    words = re.findall(r"\w+|\S", " ".join(lines))
    characters = set("".join(words))
    endings = [f"##{letter}" for letter in string.ascii_lowercase]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({*characters, *endings, *words})]
    vocabulary = {piece: id_ for id_, piece in enumerate(pieces)}
    return BertTokenizer(vocab=vocabulary, do_lower_case=False, model_max_length=512)


def tiny(model_type, tokenizer, auto_class=AutoModelForCausalLM, seed=0, **settings):
    defaults = AutoConfig.for_model(model_type)
    sizes = {key: value for key, value in _SIZES.items() if key in defaults.to_dict() or key in defaults.attribute_map}
    special = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") or 0 for name in ("pad", "bos", "eos")}
    config = AutoConfig.for_model(model_type, **sizes | special | {"vocab_size": len(tokenizer)} | settings)
    torch.manual_seed(seed)
    return auto_class.from_config(config).eval()


def save_tiny(folder, masked=False, seed=0):
    tokenizer = small_tokenizer(ROBERTA if masked else GPT2)
    if masked:
        model = tiny("roberta", tokenizer, AutoModelForMaskedLM, seed, max_position_embeddings=514)
    else:
        model = tiny("gpt2", tokenizer, seed=seed, max_position_embeddings=512)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def scores(adapter, requests):
    found = {request: score for step in adapter.plan(requests).steps for request, score in step.scores.items()}
    return [found[request] for request in requests]


def preview(adapter, request):
    return adapter.plan([request]).preview(request)


def states(adapter, text):
    return scores(adapter, [Request(text, (0, len(text)), wants_states=True)])[0].states


@torch.no_grad()
def causal_logprobs(model, ids, **inputs):
    """Of every token but the first, from one unpadded pass."""
    logprobs = model(input_ids=torch.tensor([ids]), **inputs).logits[0].float().log_softmax(-1)
    return [logprobs[position, token].item() for position, token in enumerate(ids[1:])]


@torch.no_grad()
def masked_logprob(model, ids, hidden, mask_id):
    """Of the first of the `hidden` positions, with all of them masked."""
    masked = [mask_id if position in hidden else token for position, token in enumerate(ids)]
    return model(input_ids=torch.tensor([masked])).logits[0, hidden[0]].log_softmax(-1)[ids[hidden[0]]].item()
