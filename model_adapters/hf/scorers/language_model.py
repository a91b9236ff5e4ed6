"""What causal and masked scoring share: checking requests, batching rows, and confirming the fast path."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

from ...interface import (
    Description,
    Flaws,
    ModelError,
    Plan,
    ReadingOptions,
    Request,
    RequestError,
    Score,
    ShownToken,
    Step,
    require_finite,
)
from ..engine.batching import Batcher, same_length
from ..engine.network import Network, Summary
from ..engine.rows import InputRow
from ..text.encoding import Encoded, Encoder, Target
from .running_text import RunningText, TokenValues

V = TypeVar("V")

_PLAIN_PATH_LOGITS = 64_000_000
_PROBES = (
    Request("Ann said it was late, and Ben said it was not."),
    Request("Ann said it was late, and Cy left."),
    Request("Yes, I did.", context=("Did you call?",)),
    Request("No.", context=("Did you call?",)),
)


class LanguageModel(ABC):
    def __init__(self, model: Any, tokenizer: Any, encoder: Encoder) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.encoder = encoder
        self.network = Network(model, shortcuts=False)
        self.batcher = Batcher(self.network.device)

    @property
    @abstractmethod
    def description(self) -> Description: ...

    @abstractmethod
    def _rows(self, targets: Sequence[Target]) -> Iterable[InputRow]:
        """Rows that cover every scored token once, longest first."""

    @abstractmethod
    def _inputs(self, rows: Sequence[InputRow]) -> dict[str, Tensor]: ...

    @abstractmethod
    def _share_a_batch(self, first: InputRow, other: InputRow) -> bool: ...

    def plan(self, requests: Sequence[Request]) -> Plan:
        askers: dict[Target, list[tuple[Request, Encoded]]] = {}
        for request, encoded in zip(requests, self._encoded(requests), strict=True):
            askers.setdefault(encoded.target, []).append((request, encoded))
        return Plan(self.tokens_to_run(list(askers)), self._steps(askers))

    def tokens_to_run(self, targets: Sequence[Target]) -> int:
        return sum(len(row.ids) for row in self._rows(targets))

    def reading(self, how: ReadingOptions) -> RunningText:
        return RunningText(self, how)

    def unpacked(self) -> "LanguageModel":
        """A twin that gives every target a row of its own."""
        return self

    def tokens(self, requests: Sequence[Request]) -> list[list[ShownToken]]:
        targets = [encoded.target for encoded in self._encoded(requests)]
        return [self.encoder.vocabulary.shown(target.ids, target.start, target.stop) for target in targets]

    def flaws(self, requests: Sequence[Request]) -> list[Flaws]:
        return [encoded.flaws for encoded in self._encoded(requests)]

    def _encoded(self, requests: Sequence[Request]) -> Iterator[Encoded]:
        for request, encoded in zip(requests, self._encode(requests), strict=True):
            self.check_known(request, encoded)
            yield encoded

    def _encode(self, requests: Sequence[Request]) -> Iterator[Encoded]:
        return self.encoder.encode(requests)

    def check_known(self, request: Request, encoded: Encoded) -> None:
        if max(encoded.target.ids) >= self.network.vocabulary:
            raise RequestError(request, "the tokenizer gives a token that the model lacks; is it the model's own?")

    def states(self, texts: Sequence[str]) -> list[tuple[Sequence[tuple[int, int]], Any]]:
        encoded = list(self.encoder.encode_whole(texts))
        found: dict[Target, Any] = {}
        by_length = sorted({entry.target for entry in encoded}, key=lambda target: -len(target.ids))
        for batch, states in self.batcher.run(
            by_length,
            lambda batch: self.network.states(self._inputs([InputRow(list(t.ids)) for t in batch])),
            same_length,
        ):
            found |= {t: row[t.start : t.stop].numpy() for t, row in zip(batch, states, strict=True)}
        return [(entry.offsets, found[entry.target]) for entry in encoded]

    def _steps(self, askers: dict[Target, list[tuple[Request, Encoded]]]) -> Iterator[Step]:
        for tokens, finished in self._batches(list(askers)):
            scores = {}
            for target, logprobs in finished.items():
                for request, encoded in askers.pop(target):
                    require_finite(request, logprobs)
                    scores[request] = Score(
                        logprobs,
                        encoded.offsets,
                        encoded.unknown_tokens,
                        encoded.truncated_tokens,
                        straddling_tokens=encoded.straddling_tokens,
                    )
            yield Step(tokens, scores)

    def _batches(self, targets: Sequence[Target]) -> Iterator[tuple[int, dict[Target, list[float]]]]:
        """For each batch, its number of tokens and the log-probabilities of the targets that it completes."""
        return self._run(targets, self._read)

    def summarized_batches(
        self, targets: Sequence[Target], summaries: Sequence[Summary]
    ) -> Iterator[tuple[int, dict[Target, list[TokenValues]]]]:
        """As `_batches`, with the summaries of each token's prediction after its log-probability."""

        def read(batch: Sequence[InputRow]) -> list[TokenValues]:
            return self.network.summarized(self._inputs(batch), *_places(batch), summaries).tolist()

        return self._run(targets, read)

    def _run(
        self, targets: Sequence[Target], read: Callable[[Sequence[InputRow]], list[V]]
    ) -> Iterator[tuple[int, dict[Target, list[V]]]]:
        unfinished: dict[Target, dict[int, V]] = {}
        most = None if self.network.shortcuts else _PLAIN_PATH_LOGITS // self.network.vocabulary
        for rows, values in self.batcher.run(self._rows(targets), read, self._share_a_batch, most):
            finished = {}
            unread = iter(values)
            for target, position, columns in (reading for row in rows for reading in row.readings):
                found = unfinished.setdefault(target, {})
                found.update(zip(range(position, position + len(columns)), unread, strict=False))
                if len(found) == target.stop - target.start:
                    finished[target] = [found[index] for index in range(target.start, target.stop)]
                    del unfinished[target]
            yield sum(len(row.ids) for row in rows), finished

    def _read(self, batch: Sequence[InputRow]) -> list[float]:
        return self.network.logprobs(self._inputs(batch), *_places(batch))

    def _probe(self) -> Tensor:
        probes = list(filter(self._can_encode, _PROBES))
        scores = {request: score for step in self.plan(probes).steps for request, score in step.scores.items()}
        return torch.tensor([value for request in probes for value in scores[request].logprobs])

    def _can_encode(self, request: Request) -> bool:
        """A tokenizer for another script may have nothing for a probe, which is no reason to refuse the model."""
        try:
            next(self.encoder.encode([request]))
        except ModelError:
            return False
        return True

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


def _places(batch: Sequence[InputRow]) -> tuple[Tensor, Tensor, Tensor]:
    """For each scored token: the row and the column that predict it, and its id."""
    rows: list[int] = []
    columns: list[int] = []
    tokens: list[int] = []
    for index, row in enumerate(batch):
        for reading in row.readings:
            rows += [index] * len(reading.columns)
            columns += reading.columns
            tokens += reading.target.ids[reading.position : reading.position + len(reading.columns)]
    return torch.tensor(rows), torch.tensor(columns), torch.tensor(tokens)
