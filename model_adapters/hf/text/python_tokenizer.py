"""A tokenizer that is written in Python and gives no offsets, behind the interface of the `tokenizers` library."""

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from transformers import PreTrainedTokenizer

from ...interface import ModelError

Span = tuple[int, int]
Encode = Callable[[str], list[int]]

# Enough for a piece of a text to be split as it is within the whole.
_TOKENS_OF_CONTEXT = 6
_PROBE = "The weather was cold, und wir blieben zu Hause."


@dataclass
class _Encoding:
    ids: list[int]
    type_ids: list[int]
    sequence_ids: list[int | None]
    find_own_offsets: Callable[[], list[Span]]

    @property
    def special_tokens_mask(self) -> list[int]:
        return [int(text is None) for text in self.sequence_ids]

    @cached_property
    def offsets(self) -> list[Span]:
        own = iter(self.find_own_offsets())
        return [(0, 0) if text is None else next(own) for text in self.sequence_ids]


class PythonTokenizer:
    """The ids are always the tokenizer's own, for the whole text. Only their offsets are worked out here."""

    pre_tokenizer = None

    def __init__(self, tokenizer: Any) -> None:
        if not isinstance(tokenizer, PreTrainedTokenizer):
            raise ModelError(f"{type(tokenizer).__name__} cannot be read here. Save the model with a tokenizer.json.")
        self._tokenizer: Any = copy.deepcopy(tokenizer)
        if self._tokenizer(text_target=_PROBE, add_special_tokens=False).input_ids != self._plain_ids(_PROBE):
            raise ModelError(
                f"{type(tokenizer).__name__} splits a target text differently from a source text, which Rejoinder "
                "cannot follow. Wrap the model in an adapter of your own (docs/models.md)."
            )
        self.encode_special_tokens = True
        self.model = SimpleNamespace(
            unk_token=None if tokenizer.unk_token == tokenizer.eos_token else tokenizer.unk_token
        )
        # Two texts are the same to this tokenizer if they get the same ids.
        self.normalizer = SimpleNamespace(normalize_str=lambda text: str(self._ids(text)))
        self.add_tokens([])

    def add_tokens(self, tokens: list[Any]) -> None:
        self._tokenizer.add_tokens(tokens)
        added = self.get_added_tokens_decoder().values()
        special = {*self._tokenizer.all_special_tokens, *(token.content for token in added if token.special)}
        self._special = _any_of(special)
        self._ordinary = _any_of({token.content for token in added} - special)

    def get_added_tokens_decoder(self) -> dict[int, Any]:
        return dict(self._tokenizer.added_tokens_decoder)

    def get_vocab(self) -> dict[str, int]:
        return {_spelling(token): id_ for token, id_ in self._tokenizer.get_vocab().items()}

    def id_to_token(self, id_: int) -> str | None:
        return _spelling(self._tokenizer.convert_ids_to_tokens(id_)) if id_ < len(self._tokenizer) else None

    def token_to_id(self, token: str) -> int:
        return int(self._tokenizer.convert_tokens_to_ids(token))

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        return int(self._tokenizer.num_special_tokens_to_add(is_pair))

    def encode_batch(self, texts: Sequence[str], *, add_special_tokens: bool) -> list[_Encoding]:
        return [self.encode(text, add_special_tokens=add_special_tokens) for text in texts]

    def encode(self, *texts: str, add_special_tokens: bool = True) -> _Encoding:
        own = [self._ids(text) for text in texts]
        # A negative number stands for each text, so that it can be found among the special tokens.
        stand_ins = [[-1 - index] for index in range(len(texts))]
        frame, segments = [-1], [0]
        if add_special_tokens:
            frame = self._tokenizer.build_inputs_with_special_tokens(*stand_ins)
            segments = self._tokenizer.create_token_type_ids_from_sequences(*stand_ins) + [0] * len(frame)
        encoding = _Encoding([], [], [], lambda: offsets_of(texts[0], own[0], self._ids))
        for token, segment in zip(frame, segments, strict=False):
            text = -1 - token if token < 0 else None
            ids = [token] if text is None else own[text]
            encoding.ids += ids
            encoding.type_ids += [segment] * len(ids)
            encoding.sequence_ids += [text] * len(ids)
        return encoding

    def _ids(self, text: str) -> list[int]:
        specials = self._special.findall(text) if self.encode_special_tokens else []
        if not specials:
            return self._plain_ids(text)
        # This switch also splits ordinary added tokens, and some tokenizers ignore it.
        ids = self._plain_ids(text, split_special_tokens=True)
        if self._ordinary.search(text) or any(self.token_to_id(special) in ids for special in specials):
            raise ModelError(f"This tokenizer cannot keep the special token {specials[0]} as text, in {text[:80]!r}.")
        return ids

    def _plain_ids(self, text: str, **settings: bool) -> list[int]:
        return list(self._tokenizer.convert_tokens_to_ids(self._tokenizer.tokenize(text, **settings)))


def _any_of(tokens: set[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, tokens)) or "(?!)")


def _spelling(token: str | bytes) -> str:
    """With one mark for a space, whichever the vocabulary has."""
    text = token.decode(errors="backslashreplace") if isinstance(token, bytes) else token
    return text.replace("Ġ", "▁").replace(" ", "▁")


def offsets_of(text: str, ids: list[int], encode: Encode) -> list[Span]:
    """A token ends where cutting the text gives exactly the tokens up to it. Those with no such place share a span."""
    for tokens_of_context in (_TOKENS_OF_CONTEXT, len(ids)):
        spans = _spans(text, ids, encode, tokens_of_context)
        if len(spans) == len(ids):
            return spans
    raise ModelError(f"This tokenizer gives no offsets, and its tokens cannot be traced to the words of {text[:80]!r}.")


def _spans(text: str, ids: list[int], encode: Encode, tokens_of_context: int) -> list[Span]:
    spans: list[Span] = []
    anchor = begin = 0
    known: list[int] = []
    for end in range(1, len(text) + 1):
        found = encode(text[anchor:end])
        new = found[len(known) :]
        if found[: len(known)] != known or new != ids[len(spans) : len(spans) + len(new)]:
            continue
        if new:
            spans += _split_at_spaces(text, (begin, end), new, encode)
        elif spans and not any(map(str.isspace, text[begin:end])):
            spans[-1] = (spans[-1][0], end)  # Such as the rest of an unknown word.
        else:
            continue
        begin = end
        anchor = spans[-tokens_of_context][0] if len(spans) > tokens_of_context else 0
        known = encode(text[anchor:end])
    return spans


def _split_at_spaces(text: str, span: Span, ids: list[int], encode: Encode) -> Iterator[Span]:
    """A word's tokens can depend on the next word, as an abbreviation's full stop does. Its end shows from behind."""
    begin, end = span
    for space in re.compile(r"(?<=\S)\s+(?=\S)").finditer(text, begin, end):
        if space.start() > begin and len(ids) > 1:
            rest = encode(text[space.start() : end])
            if not 0 < len(rest) < len(ids) or ids[-len(rest) :] != rest:
                raise ModelError(f"This tokenizer gives no offsets, and fuses the words {text[begin:end]!r}.")
            yield from [(begin, space.start())] * (len(ids) - len(rest))
            begin, ids = space.start(), rest
    yield from [(begin, end)] * len(ids)
