"""Find out what a server can be trusted to give, and make the adapter for that."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from ..interface import Description, ModelError, Plan
from ..options import Options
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
        self.description = self._described(server, options, why_no_echo)

        # The whole name and the private fields tell models apart, and are only ever kept as a hash.
        setting = [server.address.rstrip("/"), server.reported_name, server.extra.sent, self.description.options]
        witness = self._echo or self._chat
        assert witness
        self.recognition = Recognition(server.address, setting, witness.readings, can_tell=witness.can_tell)

    def plan(self, requests: Sequence[Request]) -> Plan:
        jobs = self._chat.jobs(requests) if self._chat else []
        jobs += self._echo.jobs(requests) if self._echo else []
        return plan_of(jobs, self._concurrency, self.recognition)._replace(preview=self._echo and self._echo.preview)

    def _described(self, server: Server, options: Options, why_no_echo: str) -> Description:
        echo, chat = self._echo, self._chat
        settings = {
            "server": urlsplit(server.address).hostname,
            "scored_by": " and ".join(scorer.route for scorer in (echo, chat) if scorer),
            "reported_name": _reported_name(server),
            "start_token": options.start_token if echo else None,
            "format": "chat" if chat else None,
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
        )


class _NoChat(ModelError):
    """The check found no route."""


def connect(name: str, address: str, options: Options) -> ServedModel:
    """Some servers fail at whatever they do not offer. So a check stands only if all that failed in it fails again."""
    server = Server(name, address, options)
    server.check_reachable()
    for _ in range(_MOST_CHECKS):
        try:
            model = ServedModel(server, options)
        except (Declined, _NoChat):
            if not server.has_relented():
                raise
        else:
            if not server.has_relented():
                return model
    raise ModelError(f"{address} fails now and then, so what it offers cannot be told. Raise --retries, or run later.")


def _only_chat(server: Server, options: Options, why_no_echo: str) -> ChatScorer:
    if options.start_token not in (None, AUTO_START):
        raise ModelError(f"A chat has an opening of its own, and {why_no_echo}. Leave out --start-token.")
    try:
        return ChatScorer(checked_service(server, options.system), options.samples)
    except Declined as error:
        also = "" if options.chat else f" Besides, {why_no_echo}."
        raise _NoChat(
            f"{server.address} holds no chat with '{server.name}': it {error.cause}.{also} Check the name, and the "
            "address, which usually ends in /v1."
        ) from None


def _reported_name(server: Server) -> str | None:
    """Some servers name a model by its path, of which a result holds only the end."""
    if server.reported_name in (None, "", server.name):
        return None
    return server.quoted(re.split(r"[/\\]", server.reported_name or "")[-1])
