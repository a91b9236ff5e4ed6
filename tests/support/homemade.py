"""Tokenizers trained on a few sentences, and folders made with them. Nothing here needs the Hub."""

import json

from safetensors.torch import load_file, save_file
from tiny_models import tiny
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import BertTokenizer, PreTrainedTokenizerFast

from rejoinder.model_adapters import Options, find_checkpoint, load_adapter

END = "<|endoftext|>"
_TEXT = "The dog barked at night. the Dog did not call, and he said no. Add 12 cups in 1999. query: yes"


def byte_tokenizer(normalizer=None):
    backend = Tokenizer(models.BPE())
    backend.normalizer = normalizer
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=320, special_tokens=[END], initial_alphabet=alphabet, show_progress=False)
    backend.train_from_iterator([_TEXT], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=backend, bos_token=END, eos_token=END, pad_token=END)


def wordpiece_tokenizer():
    characters = [chr(code) for code in range(33, 127)]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *(f"##{c}" for c in characters), "yes", "dog"]
    return BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}, do_lower_case=False)


def save(folder, model_type="llama", tokenizer=None, **settings):
    """Returns the model that it saved."""
    tokenizer = tokenizer or byte_tokenizer()
    model = tiny(model_type, tokenizer, **settings)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model


def load(folder, **options):
    return load_adapter(find_checkpoint(str(folder)), Options(**options))


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_weights(folder, change):
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    change(weights)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
