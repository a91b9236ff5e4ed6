"""Find out what a server can be trusted to give, and make the adapter for that."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from urllib.parse import urlsplit

from ..answer_forms import plan_with_forms
from ..interface import Description, ModelError, Plan
from ..options import Options
from ..provider import Readings
from ..requests import AUTO_START, Request
from .calls import plan_of
from .chat_check import checked_service
from .chat_scoring import ChatScorer
from .client import Declined, Server
from .echo import Echo
from .echo_check import Unproven
from .echo_scoring import EchoScorer
from .recognition import Recognition

_OF_TEXTS = ["response_score", "response_tokens", "sentence_tokens", "next_tokens"]
_MOST_CHECKS = 3


class ServedModel:
    """Texts are scored from an echo, and prompts are asked in a chat. Either may be missing."""

    def __init__(self, server: Server, options: Options) -> None:
        self._concurrency = options.concurrency
        self._echo: EchoScorer | None = None
        self._chat: ChatScorer | None = None
        why_no_echo = "with --chat a served model is only asked, since the server alone has its chat template"
        if not options.chat:
            try:
                self._echo = EchoScorer(Echo(server), options.start_token)
            except Unproven as error:
                why_no_echo = str(error)
        if self._echo is None:
            self._chat = _only_chat(server, options, why_no_echo)
        elif options.chat is None and options.start_token in (None, AUTO_START):
            # As a local model is asked through its chat template, if it has one.
            with suppress(Declined):
                self._chat = ChatScorer(checked_service(server, None), options.samples)
        self.description = self._described(server, options, why_no_echo)

        # The whole name and the private fields tell models apart, and are only ever kept as a hash.
        setting = [server.address.rstrip("/"), server.reported_name, server.extra.sent, self.description.options]
        scorers = [scorer for scorer in (self._echo, self._chat) if scorer]
        telling = [scorer for scorer in scorers if scorer.can_tell]

        def readings() -> Readings:
            return [reading for scorer in telling or scorers for reading in scorer.readings()]

        self.recognition = Recognition(server.address, setting, readings, can_tell=bool(telling))

    def plan(self, requests: Sequence[Request]) -> Plan:
        if self._echo is None:
            return self._asking(requests)
        asked = self._asking([request for request in requests if self.description.formats(request)])
        texts = [request for request in requests if not self.description.formats(request)]
        read = plan_with_forms(texts, partial(self._reading, self._echo))
        calls = (asked.calls or 0) + (read.calls or 0)
        preview = None if asked.calls else read.preview
        return Plan(asked.tokens + read.tokens, chain(asked.steps, read.steps), calls, preview)

    def _asking(self, requests: Sequence[Request]) -> Plan:
        return plan_of(self._chat.jobs(requests) if self._chat else [], self._concurrency, self.recognition)

    def _reading(self, echo: EchoScorer, requests: Sequence[Request]) -> Plan:
        return plan_of(echo.jobs(requests), self._concurrency, self.recognition)._replace(preview=echo.preview)

    def _described(self, server: Server, options: Options, why_no_echo: str) -> Description:
        echo, chat = self._echo, self._chat
        settings = {
            "server": urlsplit(server.address).hostname,
            "scored_by": " and ".join(scorer.route for scorer in (echo, chat) if scorer),
            "reported_name": _reported_name(server),
            "start_token": options.start_token if echo else None,
            "format": None if echo else "chat",
            "prompts": "plain" if options.chat is False else None,
            "system": options.system,
            "extra_body": server.extra.recorded if server.extra.sent else None,
        }
        why_no_texts = echo.why_no_texts if echo else why_no_echo
        return Description(
            kind="causal",
            architecture="unknown",
            parameters=0,
            dtype="unknown",
            device="server",
            engine="served",
            options={name: value for name, value in settings.items() if value is not None},
            lacks=["token_states", *(_OF_TEXTS if why_no_texts else ())],
            start_tokens=echo.start_tokens if echo else {},
            warnings=echo.warnings if echo else [],
            why_lacking=why_no_texts,
            asks_as_chat=bool(echo and chat),
        )


class _NoRoute(ModelError):
    """The check found no way to score the model as asked."""


def connect(name: str, address: str, options: Options) -> ServedModel:
    """Some servers fail at whatever they do not offer. So a check stands only if all that failed in it fails again."""
    server = Server(name, address, options)
    server.check_reachable()
    for _ in range(_MOST_CHECKS):
        try:
            model = ServedModel(server, options)
        except (Declined, _NoRoute):
            if not server.has_relented():
                raise
        else:
            if not server.has_relented():
                return model
    raise ModelError(f"{address} fails now and then, so what it offers cannot be told. Raise --retries, or run later.")


def _only_chat(server: Server, options: Options, why_no_echo: str) -> ChatScorer:
    if options.chat is False:
        raise _NoRoute(f"This model can only be asked in a chat, since {why_no_echo}. Leave out --no-chat.")
    if options.start_token not in (None, AUTO_START):
        raise _NoRoute(f"A chat has an opening of its own, and {why_no_echo}. Leave out --start-token.")
    try:
        return ChatScorer(checked_service(server, options.system), options.samples)
    except Declined as error:
        also = "" if options.chat else f" Besides, {why_no_echo}."
        raise _NoRoute(
            f"{server.address} holds no chat with '{server.name}': it {error.cause}.{also} Check the name, and the "
            "address, which usually ends in /v1."
        ) from None


def _reported_name(server: Server) -> str | None:
    """Some servers name a model by its path, of which a result holds only the end."""
    if server.reported_name in (None, "", server.name):
        return None
    return server.quoted(re.split(r"[/\\]", server.reported_name or "")[-1])
