"""What a tokenizer makes of characters: which it does not know, which it drops, and how its tokens read."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from tokenizers import models

from ...checkpoint import first_line
from ...interface import ModelError, ShownToken

# A byte-level vocabulary writes visible bytes as themselves, and the others, in order, as the characters from 256 on.
_VISIBLE_BYTES = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHER_BYTES = [byte for byte in range(256) if byte not in _VISIBLE_BYTES]
_BYTE_OF = {chr(byte): byte for byte in _VISIBLE_BYTES} | {chr(256 + n): byte for n, byte in enumerate(_OTHER_BYTES)}


class Vocabulary:
    def __init__(self, backend: Any, labelled_unknown: int | None) -> None:
        self._backend = backend
        self._unknown = _unknown_id(backend, labelled_unknown)
        self._added = {i: token.content for i, token in backend.get_added_tokens_decoder().items()}
        self._is_byte_level = "Ã" in "".join(self._pieces("é"))
        self.is_space = cache(self._is_space)
        self._is_erased, self._is_dropped = cache(self._erases), cache(self._drops)

    def encode(self, texts: Sequence[str], *, framed: bool) -> list[Any]:
        """`framed` adds the tokenizer's own special tokens."""
        try:
            return list(self._backend.encode_batch(list(texts), add_special_tokens=framed))
        except ModelError:
            raise
        except Exception as error:  # The library raises no class of its own.
            raise ModelError(
                f"The tokenizer cannot read one of the texts ({first_line(error)}). Look for characters that it lacks."
            ) from error

    def encode_with_special_tokens(self, text: str) -> list[int]:
        """For a text in which `</s>` means the token."""
        self._backend.encode_special_tokens = False
        try:
            return list(self.encode([text], framed=False)[0].ids)
        finally:
            self._backend.encode_special_tokens = True

    def offsets(self, text: str, encoding: Any, *, framed: bool) -> list[tuple[int, int]]:
        """A space that the tokenizer inserts, as some do after a line break, goes with the text that follows it."""
        offsets = self._unslipped_offsets(text, encoding, framed=framed)
        for position, token in enumerate(encoding.ids[1:], 1):
            (begin, end), (_, reached) = offsets[position], offsets[position - 1]
            # Such a space has the offsets of the character before it, or none at all if they are trimmed.
            if reached and (begin < reached < end or end == reached) and token in self.word_openers:
                if end > reached:
                    offsets[position] = (reached, end)
                elif self._readable(token).isspace():
                    offsets[position] = (reached, min(reached + 1, len(text)))
        return offsets

    def _unslipped_offsets(self, text: str, encoding: Any, *, framed: bool) -> list[tuple[int, int]]:
        """Offsets slip where a BPE skips a character, which is put right by reading the rest alone."""
        if any(map(self._is_dropped, set(text))):
            kept = [position for position, character in enumerate(text) if not self._is_dropped(character)]
            (rest,) = self.encode(["".join(text[position] for position in kept)], framed=framed)
            if rest.ids == encoding.ids:
                starts, ends = [*kept, len(text)], [0, *(position + 1 for position in kept)]
                return [(min(starts[begin], ends[end]), ends[end]) for begin, end in rest.offsets]
        return list(encoding.offsets)

    @cached_property
    def word_openers(self) -> frozenset[int]:
        """The tokens that begin with the vocabulary's mark for a space, or take in the spaces before them."""
        mark = "Ġ" if self._is_byte_level else "▁"
        marked = {token for spelling, token in self._backend.get_vocab().items() if spelling.startswith(mark)}
        if not marked:
            return frozenset()
        return frozenset(marked | {i for i, token in self._backend.get_added_tokens_decoder().items() if token.lstrip})

    @cached_property
    def word_boundaries(self) -> frozenset[int]:
        """The tokens after which a word is over: those that open another, and those that end a text or a turn."""
        special = {i for i, token in self._backend.get_added_tokens_decoder().items() if token.special}
        return self.word_openers | special.difference([_unknown_id(self._backend, None)])

    def is_added(self, token: int) -> bool:
        return token in self._added

    def unknown_tokens(self, text: str, ids: Sequence[int]) -> int:
        """The unknown tokens among a text's ids, and its characters that reach no token.

        Offsets cannot show the second: they pass over a character inside a token.
        """
        erased = sum(text.count(character) for character in set(text) if self._is_erased(character))
        kept = Counter(self._normalized(text))
        dropped = sum(count for character, count in kept.items() if self._is_dropped(character))
        return ids.count(self._unknown) + erased + dropped

    def shown(self, ids: Sequence[int], start: int, stop: int) -> list[ShownToken]:
        return [ShownToken(self.text([token]), start <= position < stop) for position, token in enumerate(ids)]

    def text(self, ids: Sequence[int]) -> str:
        """With spaces as spaces, and a part of a character as escaped bytes."""
        return "".join(map(self._readable, ids))

    def _readable(self, token: int) -> str:
        if token in self._added:
            return str(self._added[token])
        # A model may have more tokens than its tokenizer.
        spelling: str = self._backend.id_to_token(token) or f"<token {token}>"
        if self._is_byte_level and set(spelling) <= _BYTE_OF.keys():
            return bytes(_BYTE_OF[character] for character in spelling).decode(errors="backslashreplace")
        return spelling.replace("▁", " ")

    def _is_space(self, character: str) -> bool:
        """Many tokenizers read a line break as a space."""
        return character.isspace() and self._normalized(f"a{character}a") == self._normalized("a a")

    def _erases(self, character: str) -> bool:
        """Whether the normalizer leaves no more than a space of it."""
        as_if_absent = (self._normalized("aa"), self._normalized("a a"))
        return not character.isspace() and self._normalized(f"a{character}a") in as_if_absent

    def _drops(self, character: str) -> bool:
        """Whether a normalized character is split away, or skipped by a BPE that has no unknown token."""
        pieces = self._pieces(character)
        if not pieces:
            return not character.isspace()
        model = self._backend.model
        if not isinstance(model, models.BPE) or model.unk_token is not None:
            return False
        return any(_bytes_read(model, piece) < len(piece.encode()) for piece in pieces)

    def _normalized(self, text: str) -> str:
        normalizer = self._backend.normalizer
        return text if normalizer is None else str(normalizer.normalize_str(text))

    def _pieces(self, text: str) -> list[str]:
        splitter = self._backend.pre_tokenizer
        return [text] if splitter is None else [piece for piece, _ in splitter.pre_tokenize_str(text)]


def _bytes_read(model: Any, piece: str) -> int:
    return sum(token.offsets[1] - token.offsets[0] for token in model.tokenize(piece))


def _unknown_id(backend: Any, labelled: int | None) -> int | None:
    """The token that the backend writes for what it does not know, whichever one has that label."""
    if isinstance(backend.model, models.Unigram):
        own: int | None = json.loads(backend.model.__getstate__())["unk_id"]
    elif backend.model.unk_token is None:
        own = None
    else:
        own = backend.token_to_id(backend.model.unk_token)
    return labelled if own is None else own
