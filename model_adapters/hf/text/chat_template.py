"""Have a checkpoint's own template write a finished chat, and find the reply in it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...checkpoint import first_line
from ...interface import ModelError

# Noncharacters, which Unicode keeps for a program's internal use.
_REPLY, _TURN, _SYSTEM = "\ufdd2", "\ufdd3", "\ufdd4"

# Some templates write in today's date, which would change the scores overnight. They get 1 January 2025.
_FIXED_DATE = {
    **{"Y": "2025", "y": "25", "m": "01", "-m": "1", "B": "January", "b": "Jan", "d": "01", "-d": "1", "e": " 1"},
    **{"A": "Wednesday", "a": "Wed", "j": "001", "F": "2025-01-01", "D": "01/01/25", "x": "01/01/25"},
    **{"H": "00", "I": "12", "M": "00", "S": "00", "p": "AM", "T": "00:00:00", "X": "00:00:00", "Z": "", "z": ""},
}
# transformers passes only plain data to a template, so the clock is a macro. Jinja drops the line break after it.
_FIXED_CLOCK = (
    "{% macro strftime_now(format) %}{{ format"
    + "".join(f" | replace('%{code}', '{value}')" for code, value in _FIXED_DATE.items())
    + " }}{% endmacro %}\n"
)


class Written(NamedTuple):
    """A dialogue's text in three parts."""

    before: str
    reply: str
    after: str


class Unwritable(ModelError):
    """The template cannot write this chat as it is."""


class ChatTemplate:
    """The reply is the assistant's, and the turns before it alternate."""

    def __init__(self, tokenizer: Any, system: str | None) -> None:
        if not tokenizer.chat_template:
            raise ModelError("This model's tokenizer has no chat template. Leave out --chat.")
        self._tokenizer, self._system = tokenizer, system
        self._before_reply = lru_cache(maxsize=64)(self._write_before_reply)
        self._wants_parts = False
        try:
            self._try_out(None)
        except Unwritable as as_text:
            # The templates of image-text models take a message as a list of parts.
            self._wants_parts = True
            try:
                self._try_out(None)
            except Unwritable:
                raise ModelError(f"This model cannot be scored as a chat: {as_text}. Give --no-chat.") from as_text
        if system is not None:
            try:
                self._try_out(_SYSTEM)
            except Unwritable as error:
                raise ModelError(f"This model takes no system prompt: {error}. Leave out --system.") from error

    def write(self, turns: Sequence[str], reply: str) -> Written:
        before = self._before_reply(tuple(turns))
        whole = self._render(self._system, turns, reply)
        # Many templates trim a message.
        for form in (reply, reply.rstrip(), reply.lstrip(), reply.strip()):
            if whole.startswith(before + form):
                return Written(before, form, whole[len(before + form) :])
        raise Unwritable("the chat template rewrites this response, perhaps taking a part of it for reasoning")

    def _write_before_reply(self, turns: tuple[str, ...]) -> str:
        before, found, _ = self._render(self._system, turns, _REPLY).partition(_REPLY)
        if not found:
            raise Unwritable("the chat template leaves out the response")
        written = "".join(before.split())
        if not all("".join(turn.split()) in written for turn in turns):
            raise Unwritable("the chat template leaves out or rewrites a turn of the context")
        return before

    def _try_out(self, system: str | None) -> None:
        before, found, _ = self._render(system, [_TURN], _REPLY).partition(_REPLY)
        if not found:
            raise Unwritable("the chat template leaves out the assistant's reply")
        if _TURN not in before:
            raise Unwritable("the chat template leaves out the user's turn")
        if system is not None and system not in before:
            raise Unwritable("the chat template leaves it out of a finished chat")

    def _render(self, system: str | None, turns: Sequence[str], reply: str) -> str:
        # Templates expect the user to speak first.
        said = [*turns, reply] if len(turns) % 2 else ["", *turns, reply]
        messages = [self._message(("user", "assistant")[index % 2], text) for index, text in enumerate(said)]
        if system is not None:
            messages.insert(0, self._message("system", system))
        try:
            template = _FIXED_CLOCK + self._tokenizer.get_chat_template()
            return str(self._tokenizer.apply_chat_template(messages, chat_template=template, tokenize=False))
        except Exception as error:  # A template may raise anything.
            raise Unwritable(f"the chat template failed ({first_line(error)})") from error

    def _message(self, role: str, text: str) -> dict[str, Any]:
        return {"role": role, "content": [{"type": "text", "text": text}] if self._wants_parts else text}
