"""Users' own adapters: passed as an object, or registered and named as `prefix:argument`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import entry_points
from typing import Any, Protocol, SupportsFloat, runtime_checkable

from .interface import TOKEN_KINDS, Description, ModelError, Plan, Request, RequestError, Score, Step, require_finite

ENTRY_POINTS = "rejoinder.adapters"
_REQUESTS_AT_ONCE = 64


@runtime_checkable
class CustomAdapter(Protocol):
    """A model of your own. Give it a `fingerprint` string too, and its scores are cached under that."""

    name: str
    kind: str
    """`causal`, `masked` or `seq2seq` if it scores tokens; `pair` if it gives a number for a response in context."""

    def score(self, requests: Sequence[Request]) -> Iterable[Score | float]:
        """An answer for each request, in order."""


_registered: dict[str, Callable[[str], CustomAdapter]] = {}


def register_adapter(prefix: str, make: Callable[[str], CustomAdapter]) -> None:
    """Let the model name `prefix:argument` stand for `make(argument)`."""
    _registered[prefix] = make


def registered_adapter(name: str) -> CustomAdapter | None:
    prefix, colon, argument = name.partition(":")
    if not colon:
        return None
    make = _registered.get(prefix) or next((e.load() for e in entry_points(group=ENTRY_POINTS, name=prefix)), None)
    return make(argument) if make else None


class Wrapped:
    """Batches requests for a custom adapter, and checks its answers."""

    def __init__(self, custom: CustomAdapter) -> None:
        if custom.kind not in (*TOKEN_KINDS, "pair"):
            raise ModelError(f"An adapter's kind is {', '.join(TOKEN_KINDS)} or pair, not '{custom.kind}'.")
        self._custom = custom
        self.description = Description(custom.kind, type(custom).__name__, 0, "unknown", "unknown", "custom", {})

    def plan(self, requests: Sequence[Request]) -> Plan:
        return Plan(sum(map(_words, requests)), self._steps(requests))

    def _steps(self, requests: Sequence[Request]) -> Iterator[Step]:
        for first in range(0, len(requests), _REQUESTS_AT_ONCE):
            batch = requests[first : first + _REQUESTS_AT_ONCE]
            answers = list(self._custom.score(batch))
            if len(answers) != len(batch):
                raise ModelError(
                    f"The adapter {self._custom.name} gave {len(answers)} answers to {len(batch)} requests."
                )
            yield Step(sum(map(_words, batch)), dict(zip(batch, map(self._checked, batch, answers), strict=True)))

    def _checked(self, request: Request, answer: Any) -> Score:
        if not isinstance(answer, Score if self.description.scores_tokens else SupportsFloat):
            expected = "a Score" if self.description.scores_tokens else "a number"
            raise RequestError(request, f"a {self._custom.kind} adapter must answer with {expected}")
        if not isinstance(answer, Score):
            require_finite(request, [float(answer)])
            return Score((), (), value=float(answer))
        logprobs = list(map(float, answer.logprobs))
        require_finite(request, logprobs)
        if not logprobs or len(logprobs) != len(answer.offsets) or max(logprobs) > 0:
            raise RequestError(request, "a Score needs log-probabilities, none above 0, and a pair of offsets for each")
        offsets = [(int(start), int(end)) for start, end in answer.offsets]
        return Score(logprobs, offsets, int(answer.unknown_tokens), int(answer.truncated_tokens))


def _words(request: Request) -> int:
    """Stands in for tokens in the progress bar."""
    return len(request.text.split()) or 1
