"""Find out how a chat service has to be asked."""

import re
from dataclasses import replace
from typing import Any

from .chat import REPLY_WITH_REASONING, SHORT_REPLY, ChatService
from .client import Declined, OutOfTokens, Server
from .reasoning import Reasoning, reasoning_in
from .replies import Chat

_PROBE = "Which is an animal? Answer with the number of one option.\n1) A chair\n2) A horse\nAnswer:"
_DRAWS = 3
_LIST_LENGTHS = (20, 5)
_REPLY_THAT_SHOWS_REASONING = 1024
_OPENS_A_BLOCK = re.compile(r"<[^<>\s]+>|\[THINK\]")
# For each setting that a server may have a default for, the values that turn it off in one server or another.
_TURNED_OFF: dict[str, tuple[int, ...]] = {
    "top_p": (1,),
    "top_k": (0, -1),
    "min_p": (0,),
    "presence_penalty": (0,),
    "frequency_penalty": (0,),
    "repetition_penalty": (1,),
    "repeat_penalty": (1,),
    "seed": (1,),
}
_AFRESH = {"cache_prompt": False}


def checked_service(server: Server, system: str | None) -> ChatService:
    """Raises `Declined` if the server holds no chat."""
    service = ChatService(server, system)

    def learn(**found: Any) -> None:
        service.dialect = replace(service.dialect, **found)

    # Newer services refuse the older name, and older servers ignore the newer one.
    if not _accepts(service):
        learn(limit_name="max_completion_tokens")
        _draw(service, SHORT_REPLY)
    learn(settings=_whole_distribution(service), afresh=_AFRESH if _accepts(service, **_AFRESH) else {})
    learn(reasoning=_reasoning(service))
    for length in _LIST_LENGTHS:
        if likeliest := _likeliest_listed(service, length):
            learn(listed=length)
            if service.dialect.reasoning is Reasoning.NONE and _OPENS_A_BLOCK.fullmatch(likeliest):
                learn(reasoning=Reasoning.OWN)
            break
    if service.dialect.is_sampled:
        learn(draws_many=_draws_many(service))
    if not service.dialect.listed and service.dialect.reasoning is Reasoning.NONE:
        learn(takes_temperature_0=_accepts(service, temperature=0))
    return service


def _draw(service: ChatService, limit: int, **settings: Any) -> Chat | None:
    """None if the model's reasoning used the limit up."""
    try:
        return service.ask(lambda reply: reply, _PROBE, limit, **settings)
    except OutOfTokens:
        return None


def _any_reply(service: ChatService, **settings: Any) -> Chat | None:
    return _draw(service, SHORT_REPLY, **settings) or _draw(service, REPLY_WITH_REASONING, **settings)


def _accepts(service: ChatService, **settings: Any) -> bool:
    try:
        _any_reply(service, **settings)
    except Declined:
        return False
    return True


def _whole_distribution(service: ChatService) -> dict[str, int]:
    """A service that refuses a setting has no default for it either."""
    usual = {name: values[0] for name, values in _TURNED_OFF.items()}
    if _accepts(service, **usual):
        return usual
    accepted = {}
    for name, values in _TURNED_OFF.items():
        for value in values:
            if _accepts(service, **{name: value}):
                accepted[name] = value
                break
    return accepted


def _reasoning(service: ChatService) -> Reasoning:
    """Only a reply that came to its end shows that there was none, since reasoning may begin as an answer does."""
    has_ended, blank_to_the_limit = False, 0
    for limit in (SHORT_REPLY,) * _DRAWS + (_REPLY_THAT_SHOWS_REASONING,) * _DRAWS:
        if has_ended and limit > SHORT_REPLY:
            break
        try:
            reply = _draw(service, limit)
        except Declined:
            if limit == SHORT_REPLY:
                raise
            break  # Its context is too short for reasoning.
        if reply is None:
            return Reasoning.OWN
        if reasoning_in(reply) is not Reasoning.NONE:
            return reasoning_in(reply)
        choice = reply.choices[0]
        is_blank, is_cut_off = not choice.message.text.strip(), choice.finish_reason == "length"
        has_ended |= not is_blank and (choice.finish_reason == "stop" or (limit > SHORT_REPLY and not is_cut_off))
        blank_to_the_limit += is_blank and is_cut_off
        if blank_to_the_limit == _DRAWS:
            return Reasoning.OWN
    return Reasoning.NONE


def _likeliest_listed(service: ChatService, length: int) -> str | None:
    """None if it lists no such number of tokens. A server that lists only the one that it drew tells us nothing."""
    try:
        for _ in range(_DRAWS):
            listed = service.first_tokens(_PROBE, top_logprobs=length)
            if len(listed) > 1:
                return max(listed, key=listed.__getitem__) or " "
    except Declined:
        pass
    return None


def _draws_many(service: ChatService) -> bool:
    try:
        reply = _any_reply(service, n=2)
    except Declined:
        return False
    return reply is not None and len(reply.choices) == 2
