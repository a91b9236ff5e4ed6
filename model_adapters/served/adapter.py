"""Find out what a server can be trusted to give, and make the adapter for that."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlsplit

from ..interface import Adapter, Description, ModelError
from ..options import Options
from ..provider import Signature
from ..requests import AUTO_START, NO_START
from ..start_choice import SENTENCES
from .chat import ChatService
from .chat_scoring import ChatScorer
from .client import Declined, Server
from .echo import Echo
from .echo_check import Unproven, found_starts
from .echo_scoring import EchoScorer, chosen_start

_OF_TEXTS = ["response_score", "response_tokens", "sentence_tokens", "next_tokens"]
_OPEN_QUESTIONS = ("Name any animal. Reply with one word.", "Pick any number from 1 to 9. Reply with the number.")
_LEAST_TOLERANCE = 0.002
_REPEATS = 2


def connect(name: str, address: str, options: Options) -> tuple[Adapter, Signature]:
    server = Server(name, address, options)
    server.check_reachable()
    adapter, signature = _scorer(server, options)
    # Some servers answer so to whatever they do not offer, which cannot be told from a fault.
    for cause in server.failures[:1]:
        adapter.description.warnings.append(
            f"During the check the server {cause}, which may have decided how it is scored (by "
            f"{adapter.description.options['scored_by']}). If that was a passing fault, run again."
        )
    return adapter, signature


def _scorer(server: Server, options: Options) -> tuple[Adapter, Signature]:
    why_not_echo = "with --chat a served model is only asked, since the server alone has its chat template"
    if not options.chat:
        try:
            return _echo_scorer(server, options)
        except Unproven as error:
            why_not_echo = str(error)
    try:
        return _chat_scorer(server, options, why_not_echo)
    except Declined as error:
        also = "" if options.chat else f" Besides, {why_not_echo}."
        raise ModelError(
            f"{server.address} holds no chat with '{server.name}': it {error.cause}.{also} Check the name, and the "
            "address, which usually ends in /v1."
        ) from None


def _echo_scorer(server: Server, options: Options) -> tuple[Adapter, Signature]:
    echo = Echo(server)
    starts = found_starts(echo)
    names = {"auto": starts.elsewhere.name, "sentence": starts.sentence.name}
    description = replace(_description(server, "echo"), start_tokens=names)
    chosen = starts.elsewhere
    if options.start_token is None and starts.bare is None and chosen.start.text:
        description.warnings.append(
            f"The server's log-probabilities are right only after a start token, so every text follows {chosen.name}. "
            f"A local run gives the same scores with --start-token '{chosen.name}'."
        )
    if options.start_token is not None:
        chosen = chosen_start(echo, starts, options.start_token)
        description.options["start_token"] = options.start_token
    if not chosen.scores_first_token and options.start_token != NO_START:
        why = "the server gives no log-probability for a text's first token"
        way_out = "" if chosen.name else " (name the model's start token with --start-token)"
        description = replace(description, lacks=[*description.lacks, *_OF_TEXTS], why_lacking=why + way_out)

    def values() -> dict[str, float]:
        logprobs = [value for sentence in SENTENCES[:2] for value in echo.read(chosen.start, sentence).logprobs]
        return {str(position): value for position, value in enumerate(logprobs) if value is not None}

    return EchoScorer(echo, starts, description, options.concurrency), _signature(server, description, values)


def _chat_scorer(server: Server, options: Options, why_not_echo: str) -> tuple[Adapter, Signature]:
    if options.start_token not in (None, AUTO_START):
        raise ModelError(f"A chat has an opening of its own, and {why_not_echo}. Leave out --start-token.")
    service = ChatService(server, options.system)
    listed = service.dialect.listed
    description = _description(server, f"top {listed} tokens" if listed else f"{options.samples} samples")
    description.options["format"] = "chat"
    if options.system is not None:
        description.options["system"] = options.system
    description = replace(description, lacks=[*description.lacks, *_OF_TEXTS], why_lacking=why_not_echo)

    def values() -> dict[str, float]:
        found: dict[str, float] = {}
        for question in _OPEN_QUESTIONS if listed else ():
            likeliest = sorted(service.first_tokens(question).items(), key=lambda pair: -pair[1])[:5]
            found |= {f"{question} {token}": probability for token, probability in likeliest}
        return found

    return ChatScorer(service, description, options.concurrency, options.samples), _signature(
        server, description, values
    )


def _description(server: Server, scored_by: str) -> Description:
    settings = {"server": urlsplit(server.address).hostname or "", "scored_by": scored_by}
    if server.reported_name and server.reported_name != server.name:
        # Some servers name a model by its path.
        settings["reported_name"] = re.split(r"[/\\]", server.reported_name)[-1]
    return Description(
        kind="causal",
        architecture="unknown",
        parameters=0,
        dtype="unknown",
        device="server",
        engine="served",
        options=settings,
        lacks=["token_states"],
    )


def _signature(server: Server, description: Description, values: Callable[[], dict[str, float]]) -> Signature:
    """A server's rounding changes from call to call, so that is measured, and allowed for."""
    first = Signature(repr((server.address.rstrip("/"), description.options)), values())
    noise = max(first.distance(values()) for _ in range(_REPEATS))
    return replace(first, tolerance=_LEAST_TOLERANCE + 4 * noise)
