"""Give each possible answer to a prompt its probability, from one visit to a chat service."""

from collections.abc import Sequence
from functools import partial

from ..interface import Description, Plan, RequestError, require_own_start
from ..requests import Request, Score
from .calls import Job, plan_of
from .chat import ChatService, label_in

# A stray "N" is listed now and then, and says nothing of how "No" is split.
_MOST_FOR_A_PART = 0.01


class ChatScorer:
    """It is only ever asked, so every request is an answer to the prompt in its context."""

    def __init__(self, service: ChatService, description: Description, concurrency: int, samples: int) -> None:
        self.description = description
        self._service, self._concurrency, self._samples = service, concurrency, samples

    def plan(self, requests: Sequence[Request]) -> Plan:
        require_own_start(requests, None)
        answers: dict[str, list[Request]] = {}
        for request in requests:
            answers.setdefault("".join(request.context or ()), []).append(request)
        dialect = self._service.dialect
        score = self._listed if dialect.listed else self._sampled
        calls = 1 if dialect.listed or dialect.draws_many else self._samples
        written = 1 if dialect.listed else self._samples * max(dialect.limit.values())
        jobs = [Job(prompt, own, partial(score, prompt, own), calls, written) for prompt, own in answers.items()]
        return plan_of(jobs, self._concurrency)

    def _listed(self, prompt: str, answers: Sequence[Request]) -> dict[Request, Score]:
        listed = self._service.first_tokens(prompt)
        for answer in answers:
            in_part = sum(
                probability for token, probability in listed.items() if token and answer.text.startswith(token)
            )
            if answer.text not in listed and in_part > _MOST_FOR_A_PART:
                raise RequestError(
                    answer,
                    f"the server lists only an answer's first token, and '{answer.text}' seems to have several; "
                    "use `option_labels: numbers`",
                )
        # A label that is not listed has no value, and is counted.
        return {answer: Score((), (), value=listed.get(answer.text)) for answer in answers}

    def _sampled(self, prompt: str, answers: Sequence[Request]) -> dict[Request, Score]:
        labels = [answer.text for answer in answers]
        chosen = [label_in(reply, labels) for reply in self._service.sample(prompt, self._samples)]
        return {answer: Score((), (), value=chosen.count(answer.text) / len(chosen)) for answer in answers}
