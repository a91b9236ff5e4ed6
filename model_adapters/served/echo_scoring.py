"""Score requests from echoed log-probabilities, by the rules of a local causal model."""

import re
from collections.abc import Sequence
from functools import cache, partial

from ..interface import Description, ModelError, Plan, RequestError, require_whole_texts
from ..requests import AUTO_START, NO_START, START_IF_NEEDED, Request, Score
from ..spans import answer_text, history, locate, offsets_within
from .calls import Job, plan_of
from .echo import Echo, Echoed
from .echo_check import Proven, Starts, Unproven, proven_start

_LIKE_A_SPECIAL_TOKEN = re.compile(r"<(?!0x[0-9A-F]{2}>)[^<>\s]+>|\[/?[A-Z]{3,}\]")


class EchoScorer:
    def __init__(self, echo: Echo, starts: Starts, description: Description, concurrency: int) -> None:
        self.description = description
        self._echo, self._concurrency = echo, concurrency
        self._proven = cache(partial(chosen_start, echo, starts))

    def plan(self, requests: Sequence[Request]) -> Plan:
        require_whole_texts(requests)
        askers: dict[tuple[str, str], list[Request]] = {}
        for request in requests:
            askers.setdefault((self._start_of(request).start.text, self._whole_text(request)), []).append(request)
        jobs = [Job(text, own, partial(self._scores, text, own)) for (_, text), own in askers.items()]
        return plan_of(jobs, self._concurrency)

    def _start_of(self, request: Request) -> Proven:
        return self._proven(request.start(self.description.options.get("start_token")))

    def _whole_text(self, request: Request) -> str:
        if not request.is_answer:
            return history(request) + request.text
        (prompt,) = request.context or ("",)
        return prompt + answer_text(prompt, request.text)

    def _scores(self, text: str, requests: Sequence[Request]) -> dict[Request, Score]:
        echoed = self._echo.read(self._start_of(requests[0]).start, text)
        for token in echoed.tokens:
            if _LIKE_A_SPECIAL_TOKEN.fullmatch(token.strip()):
                raise RequestError(requests[0], f"the server reads {token.strip()} as a special token, and not as text")
        return {request: self._score(request, text, echoed) for request in requests}

    def _score(self, request: Request, text: str, echoed: Echoed) -> Score:
        shift = len(text) - len(request.text)
        low, high = request.span or (0, len(request.text))
        located = locate(text, shift + low, shift + high, echoed.offsets, lambda character: character == " ")
        if located is None:
            raise RequestError(request, "the text to score is empty")
        first, stop, straddling = located
        if request.is_answer and echoed.offsets[first][0] < len("".join(request.context or ())):
            raise RequestError(
                request, "the server joins the answer to the prompt's last character; end it with a colon"
            )
        proven = self._start_of(request)
        if request.is_sentence and not proven.name:
            first = 1
        logprobs = echoed.logprobs[first:stop]
        if first == 0 and logprobs[0] is None and proven.start.forces_first:
            logprobs[0] = self._echo.forced(proven.start.text, echoed.tokens[0])
        known = [value for value in logprobs if value is not None]
        if not known or len(known) < len(logprobs):
            way_out = "" if proven.name else "; set a start token with --start-token"
            raise RequestError(request, f"the server gives no log-probability for its first token{way_out}")
        return Score(
            known, offsets_within(request.text, echoed.offsets[first:stop], shift), straddling_tokens=straddling
        )


def chosen_start(echo: Echo, starts: Starts, choice: str) -> Proven:
    if choice == START_IF_NEEDED:
        return starts.sentence
    if choice in (AUTO_START, starts.elsewhere.name):
        return starts.elsewhere
    if choice == NO_START:
        if starts.bare is None:
            raise ModelError("This server cannot score a text with no start token. Leave that unset, or give auto.")
        return starts.bare
    if starts.elsewhere.name and not starts.elsewhere.start.text:
        raise ModelError("This server puts a start token of its own before every text. Leave yours out, or give auto.")
    try:
        proven = proven_start(echo, choice)
    except Unproven as error:
        raise ModelError(f"After the start token {choice!r}, {error}. Leave it unset, or give auto.") from None
    if _LIKE_A_SPECIAL_TOKEN.fullmatch(choice) and proven.start.echoed > 1:
        raise ModelError(f"The start token {choice} is not a token of this model. Give one of its own, or auto.")
    return proven
