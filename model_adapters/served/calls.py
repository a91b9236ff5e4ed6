"""Make a plan's requests to a server side by side, and lose none that succeeded."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from itertools import filterfalse
from typing import NamedTuple

from ..interface import Plan, RequestError, Step
from ..requests import Request, Score
from .client import Declined

# In English. It only sizes the progress bar and the estimate.
_CHARACTERS_A_TOKEN = 4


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


def plan_of(jobs: Sequence[Job], concurrency: int) -> Plan:
    return Plan(sum(job.tokens for job in jobs), _steps(jobs, concurrency), sum(job.calls for job in jobs))


def _steps(jobs: Sequence[Job], concurrency: int) -> Iterator[Step]:
    """After a failure nothing new is sent, and what is under way is still collected."""
    failure: BaseException | None = None
    pool = ThreadPoolExecutor(concurrency)
    try:
        job_of = {pool.submit(job.run): job for job in jobs}
        for future in filterfalse(Future.cancelled, as_completed(job_of)):
            error = future.exception()
            if error is None:
                yield Step(job_of[future].tokens, future.result())
            elif failure is None:
                failure = _about(job_of[future], error)
                for other in job_of:
                    other.cancel()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if failure:
        raise failure


def _about(job: Job, error: BaseException) -> BaseException:
    """The fault may lie with this very text, so it is named."""
    if not isinstance(error, Declined):
        return error
    return RequestError(job.requests[0], f"the{str(error).removeprefix('The').removesuffix('.')}")
