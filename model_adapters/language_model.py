"""What causal and masked scoring share: checking requests, batching rows, and confirming the fast path."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, ClassVar

import torch
from torch import Tensor

from .architectures import length_limit
from .encoding import Encoded, Encoder, Target
from .interface import Description, Plan, Request, RequestError, Score, Step
from .network import Network
from .rows import Row

_BATCH_TOKENS = {"cpu": 1536}
_BATCH_TOKENS_ON_GPU = 16384
_PLAIN_PATH_LOGITS = 64_000_000
_PROBES = (
    Request("Ann said it was late, and Ben said it was not."),
    Request("Ann said it was late, and Cy left."),
    Request("Yes, I did.", context=("Did you call?",)),
    Request("No.", context=("Did you call?",)),
)


class LanguageModel(ABC):
    kind: ClassVar[str]

    def __init__(self, model: Any, tokenizer: Any, *, within_word: bool = False) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.limit = length_limit(model, tokenizer)
        self.encoder = Encoder(tokenizer, causal=self.kind == "causal", limit=self.limit, within_word=within_word)
        self.network = Network(model, shortcuts=False)
        self.batch_tokens = _BATCH_TOKENS.get(model.device.type, _BATCH_TOKENS_ON_GPU)

    @abstractmethod
    def _rows(self, targets: Sequence[Target]) -> Iterable[Row]:
        """Rows that cover every scored token once, longest first."""

    @abstractmethod
    def _inputs(self, rows: Sequence[Row]) -> dict[str, Tensor]: ...

    @abstractmethod
    def _share_a_batch(self, first: Row, other: Row) -> bool: ...

    def _describe(self, engine: str, options: dict[str, str]) -> Description:
        return Description(
            kind=self.kind,
            architecture=self.model.config.model_type,
            parameters=self.model.num_parameters(),
            dtype=str(self.model.dtype).removeprefix("torch."),
            device=self.model.device.type,
            engine=engine,
            options=options,
        )

    def plan(self, requests: Sequence[Request]) -> Plan:
        askers: dict[Target, list[tuple[Request, Encoded]]] = {}
        for request, encoded in zip(requests, self.encoder.encode(requests), strict=True):
            if max(encoded.target.ids) >= self.network.vocabulary:
                raise RequestError(request, "the tokenizer gives a token that the model lacks; is it the model's own?")
            askers.setdefault(encoded.target, []).append((request, encoded))
        return Plan(sum(len(row.ids) for row in self._rows(list(askers))), self._steps(askers))

    def states(self, texts: Sequence[str]) -> list[tuple[Sequence[tuple[int, int]], Any]]:
        encoded = list(self.encoder.encode([Request(text, (0, len(text))) for text in texts]))
        found = {}
        by_length = sorted({entry.target for entry in encoded}, key=lambda target: len(target.ids))
        for length, group in groupby(by_length, lambda target: len(target.ids)):
            targets, step = list(group), max(1, self.batch_tokens // length)
            for batch in (targets[first : first + step] for first in range(0, len(targets), step)):
                states = self.network.states(torch.tensor([target.ids for target in batch]))
                found |= {t: row[t.start : t.stop].numpy() for t, row in zip(batch, states, strict=True)}
        return [(entry.offsets, found[entry.target]) for entry in encoded]

    def _steps(self, askers: dict[Target, list[tuple[Request, Encoded]]]) -> Iterator[Step]:
        unfinished: dict[Target, dict[int, float]] = {}
        for rows, values in self._run(self._rows(list(askers))):
            scores = {}
            unread = iter(values)
            for target, position, columns in (reading for row in rows for reading in row.readings):
                found = unfinished.setdefault(target, {})
                found.update(zip(range(position, position + len(columns)), unread, strict=False))
                if len(found) < target.stop - target.start:
                    continue
                logprobs = [found[index] for index in range(target.start, target.stop)]
                del unfinished[target]
                for request, encoded in askers.pop(target):
                    if not math.isfinite(sum(logprobs)):
                        raise RequestError(
                            request, "the model's score is not finite; check its weights, or use float32"
                        )
                    scores[request] = Score(logprobs, encoded.offsets, encoded.unknown_tokens, encoded.truncated_tokens)
            yield Step(sum(len(row.ids) for row in rows), scores)

    def _run(self, rows: Iterable[Row]) -> Iterator[tuple[list[Row], list[float]]]:
        upcoming = iter(rows)
        waiting: deque[Row] = deque()

        def take() -> Row | None:
            return waiting.popleft() if waiting else next(upcoming, None)

        while first := take():
            batch = [first]
            while (len(batch) + 1) * len(first.ids) <= self._budget() and (row := take()):
                if not self._share_a_batch(first, row):
                    waiting.appendleft(row)
                    break
                batch.append(row)
            try:
                values = self._read(batch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch_tokens = len(batch) * len(first.ids) // 2
                waiting.extendleft(reversed(batch))
            else:
                yield batch, values

    def _budget(self) -> int:
        if self.network.shortcuts:
            return self.batch_tokens
        return min(self.batch_tokens, _PLAIN_PATH_LOGITS // self.network.vocabulary)

    def _read(self, batch: Sequence[Row]) -> list[float]:
        rows: list[int] = []
        columns: list[int] = []
        tokens: list[int] = []
        for index, row in enumerate(batch):
            for reading in row.readings:
                rows += [index] * len(reading.columns)
                columns += reading.columns
                tokens += reading.target.ids[reading.position : reading.position + len(reading.columns)]
        return self.network.logprobs(self._inputs(batch), *map(torch.tensor, (rows, columns, tokens)))

    def _probe(self) -> Tensor:
        scores = {request: score for step in self.plan(_PROBES).steps for request, score in step.scores.items()}
        return torch.tensor([value for request in _PROBES for value in scores[request].logprobs])

    def _reproduces(self, plain: Tensor) -> bool:
        """Whether the current settings give the plain path's scores. Rounding differs with a batch's shape."""
        tolerance = 5e-3 if self.model.dtype == torch.float32 else 0.25
        try:
            return bool((self._probe() - plain).abs().max() < tolerance)
        except Exception:  # A shortcut can fail in any way on an architecture that it was not made for.
            return False

    def _try_shortcuts(self, plain: Tensor) -> None:
        plain_network, self.network = self.network, Network(self.model, shortcuts=True)
        if not self._reproduces(plain):
            self.network = plain_network
