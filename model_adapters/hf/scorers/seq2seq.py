"""Encoder-decoder scoring: the encoder reads the context, and the decoder predicts the response."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from transformers.modeling_outputs import BaseModelOutput

from ...interface import Flaws, Plan, Request, RequestError, Score, ShownToken, Step, require_finite
from ..engine.architectures import length_limit
from ..engine.batching import Batcher, padded_inputs, right_padded
from ..engine.kernels import cpu_kernels, replaced
from ..engine.network import describe, input_device, on_device, scoring_mode
from ..text.answers import too_long
from ..text.pair_inputs import Input, PairEncoder

_LOGITS_AT_ONCE = 16_000_000
_IGNORED = -100


class _Labels(NamedTuple):
    """A response with all its special tokens, since mBART starts decoding from the last. Only its own are scored."""

    ids: tuple[int, ...]
    start: int
    stop: int


def _target_frame(tokenizer: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The special tokens before and after a label. mBART's name the target language, where a source's do not."""
    # A copy, because changing modes leaves traces in a tokenizer.
    framed = copy.deepcopy(tokenizer)(text_target="a", return_special_tokens_mask=True)
    ids, is_added = tuple(framed["input_ids"]), framed["special_tokens_mask"]
    return ids[: is_added.index(0)], ids[len(ids) - is_added[::-1].index(0) :]


def _rows(responses: Iterable[_Labels]) -> dict[_Labels, list[_Labels]]:
    """Responses that differ only in their last scored token get the same predictions, so the first is run for all."""
    alike: dict[object, list[_Labels]] = {}
    for labels in responses:
        alike.setdefault((labels.ids[: labels.stop - 1], labels.ids[labels.stop :]), []).append(labels)
    return {members[0]: members for members in alike.values()}


class Seq2SeqLM:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.description = model, describe(model, "seq2seq", "padded")
        self._limit = length_limit(model, tokenizer)
        self._encoder = PairEncoder(tokenizer, self._limit)
        self._is_asked = False
        self._opening, self._closing = _target_frame(tokenizer)
        self._device, self._kernels = input_device(model), cpu_kernels(model)
        self.batcher = Batcher(self._device)

    def asking(self) -> "Seq2SeqLM":
        twin = copy.copy(self)
        twin._is_asked = True
        return twin

    def plan(self, requests: Sequence[Request]) -> Plan:
        contexts: dict[tuple[int, ...], dict[_Labels, list[Request]]] = {}
        for request in requests:
            context = self._context(request)
            if not context.ids:
                raise RequestError(request, "the context is empty for this tokenizer, which adds no token of its own")
            if self._is_asked and context.truncated_tokens:
                raise too_long(request, self._limit + context.truncated_tokens, self._limit)
            contexts.setdefault(context.ids, {}).setdefault(self._labels(request), []).append(request)
        tokens = sum(len(ids) + sum(len(row.ids) for row in _rows(responses)) for ids, responses in contexts.items())
        return Plan(tokens, (step for ids, responses in contexts.items() for step in self._steps(ids, responses)))

    def tokens(self, requests: Sequence[Request]) -> list[list[ShownToken]]:
        """The encoder's input, and then the decoder's labels."""
        shown = self._encoder.vocabulary.shown
        return [shown(self._context(request).ids, 0, 0) + shown(*self._labels(request)) for request in requests]

    def flaws(self, requests: Sequence[Request]) -> list[Flaws]:
        """No token can straddle, since the response is tokenized by itself."""
        return [
            Flaws(self._encoder.unknown_tokens(request), self._context(request).truncated_tokens, 0)
            for request in requests
        ]

    def _context(self, request: Request) -> Input:
        if self._is_asked:
            # No answer continues the prompt here, and a final space would be a token that T5 never saw in training.
            request = request._replace(context=tuple(prompt.rstrip() for prompt in request.context or ()))
        return self._encoder.context_alone(request)

    def _labels(self, request: Request) -> _Labels:
        scored, start = self._encoder.response(request, 1), len(self._opening)
        return _Labels(self._opening + scored + self._closing, start, start + len(scored))

    def _steps(self, context: tuple[int, ...], responses: dict[_Labels, list[Request]]) -> Iterator[Step]:
        with scoring_mode(self.model), replaced(self._kernels):
            states = self.model.get_encoder()(**on_device(padded_inputs([context]), self._device)).last_hidden_state
        yield Step(len(context), {})

        rows = _rows(responses)

        def read(batch: list[_Labels]) -> dict[_Labels, list[float]]:
            padded = right_padded([row.ids for row in batch], _IGNORED).to(self._device)
            with scoring_mode(self.model), replaced(self._kernels):
                logits = self.model(
                    encoder_outputs=BaseModelOutput(states.expand(len(batch), -1, -1)), labels=padded, use_cache=False
                ).logits
            logprobs = torch.log_softmax(logits.float(), -1)
            return {
                labels: own[range(labels.start, labels.stop), list(labels.ids[labels.start : labels.stop])].tolist()
                for row, own in zip(batch, logprobs, strict=True)
                for labels in rows[row]
            }

        longest_first = sorted(rows, key=lambda row: -len(row.ids))
        most = _LOGITS_AT_ONCE // len(self.model.get_output_embeddings().weight)
        for batch, values in self.batcher.run(
            longest_first, read, lambda first, other: 2 * len(other.ids) >= len(first.ids), most
        ):
            scores = {
                request: self._score(request, own) for labels, own in values.items() for request in responses[labels]
            }
            yield Step(sum(len(row.ids) for row in batch), scores)

    def _score(self, request: Request, logprobs: list[float]) -> Score:
        require_finite(request, logprobs)
        (encoding,) = self._encoder.vocabulary.encode([request.text], framed=False)
        offsets = self._encoder.vocabulary.offsets(request.text, encoding, framed=False)
        (flaws,) = self.flaws([request])
        return Score(logprobs, offsets, flaws.unknown_tokens, flaws.truncated_tokens)
