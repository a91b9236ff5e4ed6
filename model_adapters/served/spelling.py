"""What a token stands for, from the ways in which servers write one."""

import re
from contextlib import suppress
from functools import lru_cache

LOST = "\ufffd"
"""What decoding leaves of a part of a character."""

_HEX_BYTES = re.compile(r"(?:<0x[0-9A-Fa-f]{2}>)+")
_ESCAPED_BYTE = re.compile(rb"\\x([0-9A-Fa-f]{2})")
# A byte-level vocabulary writes a printable byte as itself, and the others as the characters from U+0100 on.
_PRINTABLE = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + rank): byte for rank, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}


@lru_cache(maxsize=100_000)
def spellings(token: str) -> tuple[bytes, ...]:
    """The bytes that it may stand for: first as a vocabulary's label, such as `Ã©` or `<0x0A>`, and last as text."""
    found = []
    if _HEX_BYTES.fullmatch(token):
        found.append(bytes.fromhex(token.replace("<0x", "").replace(">", "")))
    escaped = token.removeprefix("bytes:").encode()
    if _ESCAPED_BYTE.search(escaped):
        found.append(_ESCAPED_BYTE.sub(lambda byte: bytes.fromhex(byte[1].decode()), escaped))
    if set(token) <= _BYTE_OF.keys():
        found.append(bytes(_BYTE_OF[character] for character in token))
    return tuple(dict.fromkeys([*found, token.replace("\u2581", " ").encode(), token.encode()]))


def as_text(token: str) -> str:
    """Where there is no text to hold it against."""
    for spelling in spellings(token):
        with suppress(UnicodeDecodeError):
            return spelling.decode()
    return token
