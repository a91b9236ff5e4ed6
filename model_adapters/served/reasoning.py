"""Tell a model's reasoning from its answer."""

import re
from enum import StrEnum

from .replies import Chat, ChatChoice

_OPENING = re.compile(r"\s*(<(\w+:)?think(ing)?>|\[THINK\]|◁think▷|<\|channel\|?>)")
_UP_TO_THE_END = re.compile(
    r".*(</(\w+:)?think(ing)?>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<channel\|>)", re.DOTALL
)


class Reasoning(StrEnum):
    NONE = "none"
    OWN = "own"
    """The reply opens it, or the server holds it apart."""
    OPENED = "opened"
    """The chat template opens it, so a reply shows only its end."""


def reasoning_in(reply: Chat) -> Reasoning:
    message = reply.choices[0].message
    is_hidden = reply.usage.completion_tokens_details.reasoning_tokens > 0
    if is_hidden or message.has_reasoning_apart or _OPENING.match(message.text):
        return Reasoning.OWN
    return Reasoning.OPENED if _UP_TO_THE_END.match(message.text) else Reasoning.NONE


def answer_in(choice: ChatChoice, reasoning: Reasoning) -> str:
    """What follows the reasoning, and nothing if that never ended."""
    text = choice.message.text
    if ended := _UP_TO_THE_END.match(text):
        return text[ended.end() :]
    if choice.message.has_reasoning_apart:
        return text
    is_cut_off = reasoning is Reasoning.OWN and choice.finish_reason == "length"
    return "" if is_cut_off or reasoning is Reasoning.OPENED or _OPENING.match(text) else text
