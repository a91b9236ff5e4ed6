"""What causal and masked scoring share: checking requests, batching rows, and confirming the fast path."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from ...interface import Description, ModelError, Plan, Preview, RequestError, Step, require_finite
from ...requests import Request
from ..engine.batching import Batcher, same_length
from ..engine.network import Network, Summary
from ..engine.rows import InputRow
from ..text.encoding import Encoder, Target
from .running_text import RunningTexts
from .texts import Text, TokenValues, WholeTexts

_PLAIN_PATH_LOGITS = 64_000_000
# Long texts go a few windows at a time, which bounds the memory.
_WINDOWS_AT_ONCE = 32
_PROBES = (
    Request("Ann said it was late, and Ben said it was not."),
    Request("Ann said it was late, and Cy left."),
    Request("Yes, I did.", context=("Did you call?",)),
    Request("No.", context=("Did you call?",)),
)

Finished = dict[Target, list[TokenValues]]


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
    def _rows(self, targets: Sequence[Target], *, may_pack: bool) -> Iterable[InputRow]:
        """Rows that cover every scored token once, longest first."""

    @abstractmethod
    def _inputs(self, rows: Sequence[InputRow]) -> dict[str, Tensor]: ...

    @abstractmethod
    def _share_a_batch(self, first: InputRow, other: InputRow) -> bool: ...

    def _reader(self, request: Request) -> WholeTexts:
        if request.reading:
            return RunningTexts(self.encoder, request.reading, self.network.vocabulary)
        # Even a token that nothing predicts has a state.
        return WholeTexts(self.encoder.encode_plain if request.wants_states else self.encoder.encode)

    def plan(self, requests: Sequence[Request]) -> Plan:
        read_alike: dict[object, list[Request]] = {}
        for request in requests:
            read_alike.setdefault((request.is_answer, request.reading, request.wants_states), []).append(request)
        plans = []
        prepared: dict[Request, Text] = {}
        for own in read_alike.values():
            reader = self._reader(own[0])
            texts = list(map(self._checked, reader.texts(own)))
            prepared |= {text.request: text for text in texts}
            plans.append(self._plan_states(texts) if own[0].wants_states else self._plan_scores(texts, reader))
        steps = chain.from_iterable(plan.steps for plan in plans)
        return Plan(sum(plan.tokens for plan in plans), steps, preview=lambda request: self._preview(prepared[request]))

    def _checked(self, text: Text) -> Text:
        if max(text.encoded.target.ids) >= self.network.vocabulary:
            raise RequestError(text.request, "the tokenizer gives a token that the model lacks; is it the model's own?")
        return text

    def _preview(self, text: Text) -> Preview:
        ids, start, stop, _ = text.encoded.target
        if self.encoder.is_causal:
            start = max(1, start)
        return Preview(self.encoder.vocabulary.shown(ids, start, stop), text.encoded.flaws)

    def _plan_states(self, texts: Sequence[Text]) -> Plan:
        readers = _by_target(texts)

        def read(batch: Sequence[Target]) -> Tensor:
            return self.network.states(self._inputs([InputRow(list(target.ids)) for target in batch]))

        def steps() -> Iterator[Step]:
            for batch, states in self.batcher.run(sorted(readers, key=lambda t: -len(t.ids)), read, same_length):
                scores = {
                    text.request: text.encoded.score(())._replace(states=row[target.start : target.stop].numpy())
                    for target, row in zip(batch, states, strict=True)
                    for text in readers[target]
                }
                yield Step(sum(len(target.ids) for target in batch), scores)

        return Plan(sum(len(target.ids) for target in readers), steps())

    def _plan_scores(self, texts: Sequence[Text], reader: WholeTexts) -> Plan:
        readers = _by_target(texts)
        short = _by_target([text for text in texts if not text.is_long])
        long = [target for target in readers if target not in short]
        groups = [partial(self._rows, list(short), may_pack=True)]
        for first in range(0, len(long), _WINDOWS_AT_ONCE):
            groups.append(partial(self._rows, long[first : first + _WINDOWS_AT_ONCE], may_pack=False))

        def steps() -> Iterator[Step]:
            values: Finished = {}
            if unpredicted := [text for text in texts if not text.targets]:
                yield Step(0, {text.request: reader.score(text, []) for text in unpredicted})
            for rows in groups:
                for tokens, finished in self._batches(rows(), reader.summaries):
                    values |= finished
                    scores = {}
                    for text in chain.from_iterable(readers[target] for target in finished):
                        if text.request not in scores and all(target in values for target in text.targets):
                            own = [token for target in text.targets for token in values[target]]
                            require_finite(text.request, chain.from_iterable(own))
                            scores[text.request] = reader.score(text, own)
                    yield Step(tokens, scores)

        return Plan(sum(len(row.ids) for rows in groups for row in rows()), steps())

    def _batches(self, rows: Iterable[InputRow], summaries: Sequence[Summary] = ()) -> Iterator[tuple[int, Finished]]:
        """For each batch, its number of tokens and the values of the targets that it completes."""
        unfinished: dict[Target, dict[int, TokenValues]] = {}
        read = partial(self._read, summaries=summaries)
        most = None if self.network.shortcuts else _PLAIN_PATH_LOGITS // self.network.vocabulary
        for batch, values in self.batcher.run(rows, read, self._share_a_batch, most):
            finished = {}
            unread = iter(values)
            for target, position, columns in (reading for row in batch for reading in row.readings):
                found = unfinished.setdefault(target, {})
                found.update(zip(range(position, position + len(columns)), unread, strict=False))
                if len(found) == target.stop - target.start:
                    finished[target] = [found[index] for index in range(target.start, target.stop)]
                    del unfinished[target]
            yield sum(len(row.ids) for row in batch), finished

    def _read(self, batch: Sequence[InputRow], summaries: Sequence[Summary] = ()) -> list[TokenValues]:
        return self.network.summarized(self._inputs(batch), *_places(batch), summaries).tolist()

    def _probe(self) -> Tensor:
        probes = list(filter(self._can_encode, _PROBES))
        scores = {request: score for step in self.plan(probes).steps for request, score in step.scores.items()}
        return torch.tensor([value for request in probes for value in scores[request].logprobs])

    def _can_encode(self, request: Request) -> bool:
        """A tokenizer for another script may have nothing for a probe, which is no reason to refuse the model."""
        try:
            self.plan([request])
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
        plain_network = self.network
        # A masked model's run takes hours, so there a second copy of the weights is worth its few percent.
        self.network = Network(self.model, shortcuts=True, always_copies=not self.encoder.is_causal)
        if not self._reproduces(plain):
            self.network = plain_network


def _by_target(texts: Iterable[Text]) -> dict[Target, list[Text]]:
    readers: dict[Target, list[Text]] = {}
    for text in texts:
        for target in text.targets:
            readers.setdefault(target, []).append(text)
    return readers


def _places(batch: Sequence[InputRow]) -> tuple[Tensor, Tensor, Tensor]:
    """For each scored token: the row and the column that predict it, and its id."""
    rows: list[int] = []
    columns: list[int] = []
    tokens: list[int] = []
    for index, row in enumerate(batch):
        for reading in row.readings:
            rows += [index] * len(reading.columns)
            columns += reading.columns
            own = reading.target.ids[reading.position : reading.position + len(reading.columns)]
            # Past the end any token will do, since only the summaries of that prediction are used.
            tokens += own + (0,) * (len(reading.columns) - len(own))
    return torch.tensor(rows), torch.tensor(columns), torch.tensor(tokens)
