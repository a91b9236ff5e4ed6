"""Score requests from echoed log-probabilities, by the rules of a local causal model."""

import math
import re
from collections.abc import Sequence
from functools import cache, partial

from ..interface import Flaws, ModelError, Preview, RequestError, ShownToken, require_whole_texts
from ..provider import Readings
from ..requests import AUTO_START, NO_START, START_IF_NEEDED, Request, Score
from ..spans import Located, locate, offsets_within, plain_text
from ..start_choice import SENTENCES
from .calls import Job
from .client import Declined
from .echo import Echo, Echoed
from .echo_check import Proven, Starts, Unproven, found_starts, proven_start
from .spelling import as_text

_LIKE_A_SPECIAL_TOKEN = re.compile(r"<(?!0x[0-9A-F]{2}>)[^<>\s]+>|\[/?[A-Z]{3,}\]")


class EchoScorer:
    route, can_tell = "echo", True

    def __init__(self, echo: Echo, users_start: str | None) -> None:
        """Raises `Unproven` if the server's echo cannot be trusted."""
        starts = found_starts(echo)
        self._echo, self._users_start = echo, users_start
        self._proven = cache(partial(_chosen_start, echo, starts))
        self._previewed = cache(echo.read)
        self._usual = usual = self._proven(users_start or AUTO_START)
        self.start_tokens = {"auto": starts.elsewhere.name, "sentence": starts.sentence.name}
        self.warnings, self.why_no_texts = [], ""
        if users_start is None and starts.bare is None and usual.start.text:
            self.warnings.append(
                f"The server's log-probabilities are right only after a start token, so every text follows "
                f"{usual.name}. A local run gives the same scores with --start-token '{usual.name}'."
            )
        if not usual.scores_first_token and users_start != NO_START:
            way_out = "" if usual.name else " (name the model's start token with --start-token)"
            self.why_no_texts = f"the server gives no log-probability for a text's first token{way_out}"

    def jobs(self, requests: Sequence[Request]) -> list[Job]:
        require_whole_texts(requests)
        askers: dict[tuple[str, str], list[Request]] = {}
        for request in requests:
            askers.setdefault((self._start_of(request).start.text, plain_text(request).text), []).append(request)
        return [Job(text, own, partial(self._scores, text, own)) for (_, text), own in askers.items()]

    def readings(self) -> Readings:
        return [
            {str(place): value for place, value in enumerate(echoed.logprobs) if value is not None}
            for echoed in (self._echo.read(self._usual.start, sentence) for sentence in SENTENCES[:2])
        ]

    def preview(self, request: Request) -> Preview:
        """Only the server has the tokenizer, so this too takes a request to it."""
        text, proven = plain_text(request).text, self._start_of(request)
        try:
            echoed = self._previewed(proven.start, text)
        except Declined as error:
            raise error.about(request) from None
        first, stop, straddling = self._located(request, text, echoed)
        tokens = [ShownToken(proven.name, False)] if proven.name else []
        tokens += [ShownToken(as_text(token), first <= place < stop) for place, token in enumerate(echoed.tokens)]
        return Preview(tokens, Flaws(0, 0, straddling))

    def _start_of(self, request: Request) -> Proven:
        return self._proven(request.start(self._users_start))

    def _scores(self, text: str, requests: Sequence[Request]) -> dict[Request, Score]:
        echoed = self._echo.read(self._start_of(requests[0]).start, text)
        return {request: self._score(request, text, echoed) for request in requests}

    def _located(self, request: Request, text: str, echoed: Echoed) -> Located:
        for token in echoed.tokens:
            if _LIKE_A_SPECIAL_TOKEN.fullmatch(token.strip()):
                raise RequestError(request, f"the server reads {token.strip()} as a special token, and not as text")
        _, _, low, high = plain_text(request)
        located = locate(text, low, high, echoed.offsets, lambda character: character == " ")
        if located is None:
            raise RequestError(request, "the text to score is empty")
        if request.is_answer and echoed.offsets[located.start][0] < len("".join(request.context or ())):
            raise RequestError(
                request, "the server joins the answer to the prompt's last character; end it with a colon"
            )
        return located._replace(start=1) if request.is_sentence and not self._start_of(request).name else located

    def _score(self, request: Request, text: str, echoed: Echoed) -> Score:
        first, stop, straddling = self._located(request, text, echoed)
        proven, shift = self._start_of(request), plain_text(request).shift
        logprobs = echoed.logprobs[first:stop]
        if first == 0 and logprobs[0] is None and proven.start.forces_first:
            logprobs[0] = self._echo.forced(proven.start.text, echoed.tokens[0])
        if first == 0 and request.reading and not proven.name:
            logprobs[0] = math.nan
        known = [value for value in logprobs if value is not None]
        if not known or len(known) < len(logprobs):
            way_out = "" if proven.name else "; set a start token with --start-token"
            raise RequestError(request, f"the server gives no log-probability for its first token{way_out}")
        return Score(
            known, offsets_within(request.text, echoed.offsets[first:stop], shift), straddling_tokens=straddling
        )


def _chosen_start(echo: Echo, starts: Starts, choice: str) -> Proven:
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
