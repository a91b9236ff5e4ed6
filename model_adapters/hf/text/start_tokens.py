"""What a causal model reads before a text."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from ...interface import ModelError
from ...requests import AUTO_START, NO_START, START_IF_NEEDED
from .vocabulary import Vocabulary

_DOCUMENT_MARKER = re.compile(r"(begin|start|end).?of.?(text|sentence|document)|^\W+(s|bos|eos|eod)\W+$", re.IGNORECASE)
_LIKE_A_SPECIAL_TOKEN = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]")
_MOST_CANDIDATES = 8


class Start(NamedTuple):
    """What a sentence gets if it is only to have a start that the model needs, and what `auto` comes to."""

    sentence: tuple[int, ...]
    elsewhere: tuple[int, ...]

    def ids(self, choice: str, vocabulary: Vocabulary) -> tuple[int, ...]:
        named = {AUTO_START: self.elsewhere, START_IF_NEEDED: self.sentence, NO_START: ()}
        return named[choice] if choice in named else _spelled(choice, vocabulary)


def tokenizer_prefix(backend: Any) -> tuple[int, ...]:
    encoding = backend.encode("a")
    return tuple(encoding.ids[: len(list(takewhile(bool, encoding.special_tokens_mask)))])


def labelled_start(tokenizer: Any, backend: Any) -> Start:
    """The start according to the tokenizer alone."""
    prefix = tokenizer_prefix(backend)
    if prefix:
        return Start(prefix, prefix)
    labelled = (tokenizer.bos_token_id, tokenizer.eos_token_id, tokenizer.cls_token_id)
    return Start((), tuple(token for token in labelled if token is not None)[:1])


def start_candidates(tokenizer: Any, config: Any) -> list[int]:
    """Special tokens that may have opened a document in training. Chat tuning often gives their labels to others."""
    special = {i: token.content for i, token in sorted(tokenizer.added_tokens_decoder.items()) if token.special}
    found = [tokenizer.bos_token_id, tokenizer.eos_token_id, tokenizer.cls_token_id]
    found += [token for token, name in special.items() if _DOCUMENT_MARKER.search(name)]
    for name in ("bos_token_id", "eos_token_id"):
        stated = getattr(config, name, None)
        found += stated if isinstance(stated, list) else [stated]
    found += [tokenizer.pad_token_id, tokenizer.unk_token_id]
    return [token for token in dict.fromkeys(found) if token in special][:_MOST_CANDIDATES]


@lru_cache(maxsize=16)
def _spelled(text: str, vocabulary: Vocabulary) -> tuple[int, ...]:
    ids = vocabulary.encode_with_special_tokens(text)
    spellings = [vocabulary.text([token]) for token in ids]
    for name in _LIKE_A_SPECIAL_TOKEN.findall(text):
        if not any(name in spelling for spelling in spellings):
            raise ModelError(
                f"The start token {name} is not a token of this tokenizer, which would spell it out. Give one of the "
                "model's own, or auto."
            )
    # Some tokenizers have one token for both the unknown and the end of a text.
    ordinary_ids, ordinary_text = [], text
    for token, spelling in zip(ids, spellings, strict=True):
        if vocabulary.is_added(token) and spelling in text:
            ordinary_text = ordinary_text.replace(spelling, "")
        else:
            ordinary_ids.append(token)
    if not ids or vocabulary.unknown_tokens(ordinary_text, ordinary_ids):
        raise ModelError(f"This tokenizer has no tokens for the start token {text!r}. Give another, or auto.")
    return tuple(ids)
