"""Users' own adapters: passed as an object, or registered and named as `prefix:argument`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from importlib.metadata import entry_points
from typing import Any, Protocol, SupportsFloat, runtime_checkable

from .answer_forms import plan_with_forms
from .checkpoint import Checkpoint
from .interface import (
    Description,
    ModelError,
    Plan,
    RequestError,
    Step,
    require_finite,
    require_own_start,
    require_whole_texts,
)
from .options import TOKEN_KINDS, Options
from .provider import FoundModel
from .requests import Request, Score

ENTRY_POINTS = "rejoinder.adapters"
_REQUESTS_AT_ONCE = 64
# These say where a model may run and what it may do, and decide no score.
_HARMLESS_OPTIONS = ("device", "device_map", "trust_remote_code")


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
    """Give your adapters names that work wherever a model's does.

    Args:
        prefix: With `mine`, the model name `mine:ARGUMENT` stands for your adapter.
        make: Is called with the text after the colon, and returns the adapter.
    """
    _registered[prefix] = make


def find_custom_model(model: Any, tokenizer: Any, options: Options) -> FoundModel | None:
    """An adapter object, or the name of a registered one."""
    if tokenizer is not None:
        return None
    adapter = _registered_adapter(model) if isinstance(model, str) else model
    if not isinstance(adapter, CustomAdapter):
        return None
    name = model if isinstance(model, str) else adapter.name
    _refuse_ignored(options, name, adapter.kind)
    fingerprint = getattr(adapter, "fingerprint", None)
    weights_hash = sha256(f"{adapter.name} {fingerprint}".encode()).hexdigest() if fingerprint else None
    return FoundModel(
        Checkpoint(name, weights_hash=weights_hash),
        partial(Wrapped, adapter, options.start_token),
        libraries=(),
        is_cacheable=bool(fingerprint),
        is_slow_to_load=False,
    )


def _refuse_ignored(options: Options, name: str, kind: str) -> None:
    """No option reaches a custom adapter, so one that asks for other scores would be ignored."""
    already_so = {"kind": kind, "start_token": "auto", "chat": False}
    for option in options.changed():
        value = getattr(options, option)
        if option not in _HARMLESS_OPTIONS and value != already_so.get(option):
            raise ModelError(
                f"The adapter {name} scores in its own way, and would ignore {option}={value!r} "
                f"(--{option.replace('_', '-')}). Leave that out, or build it into the adapter."
            )


def _registered_adapter(name: str) -> CustomAdapter | None:
    prefix, colon, argument = name.partition(":")
    if not colon:
        return None
    if prefix in _registered:
        return _registered[prefix](argument)
    for entry_point in entry_points(group=ENTRY_POINTS, name=prefix):
        adapter: CustomAdapter = entry_point.load()(argument)
        return adapter
    return None


class Wrapped:
    """Batches requests for a custom adapter, and checks its answers."""

    def __init__(self, custom: CustomAdapter, users_start: str | None) -> None:
        if custom.kind not in (*TOKEN_KINDS, "pair"):
            raise ModelError(f"An adapter's kind is {', '.join(TOKEN_KINDS)} or pair, not '{custom.kind}'.")
        self._custom, self._users_start = custom, users_start
        self._scores_tokens = custom.kind in TOKEN_KINDS
        self.description = Description(
            kind=custom.kind,
            architecture=type(custom).__name__,
            parameters=0,
            dtype="unknown",
            device="unknown",
            engine="custom",
            options={},
            lacks=["token_states"],
        )

    def plan(self, requests: Sequence[Request]) -> Plan:
        require_whole_texts(requests)
        if self._custom.kind == "causal":
            require_own_start(requests, self._users_start)
        return plan_with_forms(requests, self._plan)

    def _plan(self, requests: Sequence[Request]) -> Plan:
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
        if not isinstance(answer, Score if self._scores_tokens else SupportsFloat):
            expected = "a Score" if self._scores_tokens else "a number"
            raise RequestError(request, f"a {self._custom.kind} adapter must answer with {expected}")
        if not isinstance(answer, Score):
            require_finite(request, [float(answer)])
            return Score((), (), value=float(answer))
        try:
            logprobs = list(map(float, answer.logprobs))
            offsets = [(int(start), int(end)) for start, end in answer.offsets]
            unknown, truncated = int(answer.unknown_tokens), int(answer.truncated_tokens)
            straddling = int(answer.straddling_tokens)
        except (TypeError, ValueError):
            raise RequestError(request, "a Score holds a list of numbers and a list of (start, end) pairs") from None
        require_finite(request, logprobs)
        if not logprobs or len(logprobs) != len(offsets) or max(logprobs) > 0:
            raise RequestError(request, "a Score needs log-probabilities, none above 0, and a pair of offsets for each")
        for start, end in offsets:
            if not 0 <= start <= end <= len(request.text):
                raise RequestError(
                    request,
                    f"the offsets ({start}, {end}) are not within the text's {len(request.text)} characters; "
                    "count characters, not bytes, from the start of `text` and without its context",
                )
        return Score(logprobs, offsets, unknown, truncated, straddling_tokens=straddling)


def _words(request: Request) -> int:
    """Stands in for tokens in the progress bar."""
    return len(request.text.split()) or 1
