"""Give each possible answer to a prompt its probability, from one visit to a chat service."""

import math
from collections.abc import Sequence

from ..interface import require_own_start
from ..provider import Readings
from ..requests import Request, Score
from .answers import Answers
from .calls import Job
from .chat import ChatService
from .replies import NOT_COMPUTED

_OPEN_QUESTIONS = ("Name any animal. Reply with one word.", "Pick any number from 1 to 9. Reply with the number.")


class ChatScorer:
    """It is only ever asked, so every request is an answer to the prompt in its context."""

    def __init__(self, service: ChatService, samples: int) -> None:
        self._service, self._dialect, self._samples = service, service.dialect, samples
        self.route = f"{samples} samples" if self._dialect.is_sampled else f"top {self._dialect.listed} tokens"
        self.can_tell = bool(self._dialect.listed)

    def jobs(self, requests: Sequence[Request]) -> list[Job]:
        require_own_start(requests, None)
        # Two tasks can share a prompt, and differ in what counts as an answer.
        answers: dict[tuple[str, bool], list[Request]] = {}
        for request in requests:
            answers.setdefault(("".join(request.context or ()), request.other_forms is None), []).append(request)
        return [self._job(prompt, own) for (prompt, _), own in answers.items()]

    def _job(self, prompt: str, requests: list[Request]) -> Job:
        answers = Answers(requests)
        limit = self._dialect.longest_reply(answers.longest)

        def scores() -> dict[Request, Score]:
            if self._dialect.is_sampled:
                shares = answers.sampled(self._service.sample(prompt, self._samples, limit))
            else:
                shares = answers.listed(self._service.openings(prompt, answers.goes_on))
            return {request: Score((), (), value=shares.get(request)) for request in requests}

        if not self._dialect.is_sampled:
            return Job(prompt, requests, scores)
        return Job(prompt, requests, scores, 1 if self._dialect.draws_many else self._samples, self._samples * limit)

    def readings(self) -> Readings:
        return [self._reading(question) for question in _OPEN_QUESTIONS]

    def _reading(self, question: str) -> dict[str, float]:
        if self._dialect.listed:
            listed = self._service.first_tokens(question, **self._dialect.afresh)
            return {token: math.log(probability) for token, probability in listed.items()}
        if self._dialect.takes_temperature_0:
            # At that temperature one reply is certain, and any other impossible.
            return {"": NOT_COMPUTED, self._service.likeliest_reply(question): 0.0}
        return {}
