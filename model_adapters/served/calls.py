"""Make a plan's requests to a server side by side, and count a score only between two checks of the model."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from itertools import filterfalse
from typing import NamedTuple

from ..interface import ModelError, Plan, Step
from ..requests import Request, Score
from .client import Declined
from .recognition import Recognition

# In English. It only sizes the progress bar and the estimate.
_CHARACTERS_A_TOKEN = 4
# A round is what a dead server can cost, and its check is a few requests more.
_FEWEST_IN_A_ROUND = 40
_TURNS_IN_A_ROUND = 10


class Job(NamedTuple):
    """What one text needs of the server, and the requests that it answers."""

    text: str
    requests: list[Request]
    run: Callable[[], dict[Request, Score]]
    calls: int = 1
    written: int = 1
    """The most tokens that the replies can have in all."""

    @property
    def tokens(self) -> int:
        return self.calls * (len(self.text) // _CHARACTERS_A_TOKEN) + self.written


def plan_of(jobs: Sequence[Job], concurrency: int, recognition: Recognition) -> Plan:
    size = max(_FEWEST_IN_A_ROUND, _TURNS_IN_A_ROUND * concurrency)
    rounds = (jobs[first : first + size] for first in range(0, len(jobs), size))
    steps = (step for own in rounds for step in _round(own, concurrency, recognition))
    return Plan(sum(job.tokens for job in jobs), steps, sum(job.calls for job in jobs))


def _round(jobs: Sequence[Job], concurrency: int, recognition: Recognition) -> Iterator[Step]:
    """After a failure nothing new is sent, and what is under way is still collected."""
    scores: dict[Request, Score] = {}
    failure: BaseException | None = None
    pool = ThreadPoolExecutor(concurrency)
    try:
        job_of = {pool.submit(job.run): job for job in jobs}
        for future in filterfalse(Future.cancelled, as_completed(job_of)):
            error = future.exception()
            if error is None:
                scores |= future.result()
                yield Step(job_of[future].tokens, {})
            elif failure is None:
                failure = error.about(job_of[future].requests[0]) if isinstance(error, Declined) else error
                for other in job_of:
                    other.cancel()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if scores:
        try:
            # Nothing else is under way, as at the first check, since a server's load changes its rounding.
            recognition.require_same_model()
        except ModelError as error:
            raise failure or error from None
        yield Step(0, scores)
    if failure:
        raise failure
