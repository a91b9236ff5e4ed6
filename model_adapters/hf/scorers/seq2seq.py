"""Encoder-decoder scoring: the encoder reads the context, and the decoder predicts the response."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from ...answer_forms import plan_with_forms
from ...interface import Flaws, Plan, Preview, RequestError, Step, require_finite, require_whole_texts
from ...requests import Request, Score
from ...spans import plain_text
from ..engine.architectures import PADDABLE, length_limit
from ..engine.batching import Batcher, HasIds, padded_inputs, right_padded
from ..engine.kernels import cpu_kernels, replaced
from ..engine.network import describe, input_device, on_device, positions_at_once, scoring_mode
from ..text.answers import too_long
from ..text.pair_inputs import Input, PairEncoder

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


def _alike(responses: Iterable[_Labels]) -> Iterable[list[_Labels]]:
    """Responses that differ only in their last scored token get the same predictions, so the first is run for all."""
    alike: dict[object, list[_Labels]] = {}
    for labels in responses:
        alike.setdefault((labels.ids[: labels.stop - 1], labels.ids[labels.stop :]), []).append(labels)
    return alike.values()


class _Row(NamedTuple):
    """A row of the decoder: the responses that it scores, after the context in this row of the encoder's batch."""

    context: int
    responses: list[_Labels]

    @property
    def ids(self) -> tuple[int, ...]:
        return self.responses[0].ids


class _Context(NamedTuple):
    ids: tuple[int, ...]
    askers: dict[_Labels, list[Request]]


class Seq2SeqLM:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.description = model, describe(model, "seq2seq", "padded")
        self._limit = length_limit(model, tokenizer)
        self._encoder = PairEncoder(tokenizer, self._limit)
        self._opening, self._closing = _target_frame(tokenizer)
        self._device, self._kernels = input_device(model), cpu_kernels(model)
        # A GPU's batch of contexts is too large to keep every layer's keys and values for.
        layers = model.get_decoder().modules() if self._device.type == "cpu" else ()
        self._sharing_layers = [layer for layer in layers if type(layer) is nn.Linear]
        self.batcher = Batcher(self._device)

    def plan(self, requests: Sequence[Request]) -> Plan:
        return plan_with_forms(requests, self._plan)

    def _plan(self, requests: Sequence[Request]) -> Plan:
        require_whole_texts(requests)
        contexts: dict[tuple[int, ...], _Context] = {}
        for request in requests:
            ids, _, truncated = self._context(request)
            if not ids:
                raise RequestError(request, "the context is empty for this tokenizer, which adds no token of its own")
            if request.is_answer and truncated:
                raise too_long(request, self._limit + truncated, self._limit)
            contexts.setdefault(ids, _Context(ids, {})).askers.setdefault(self._labels(request), []).append(request)
        tokens = sum(len(ids) + sum(len(alike[0].ids) for alike in _alike(own)) for ids, own in contexts.values())
        return Plan(tokens, self._steps(contexts.values()), preview=self._preview)

    def _preview(self, request: Request) -> Preview:
        """The encoder's input, and then the decoder's labels."""
        shown = self._encoder.vocabulary.shown
        return Preview(shown(self._context(request).ids, 0, 0) + shown(*self._labels(request)), self._flaws(request))

    def _flaws(self, request: Request) -> Flaws:
        """No token can straddle, since the response is tokenized by itself."""
        return Flaws(self._encoder.unknown_tokens(request), self._context(request).truncated_tokens, 0)

    def _context(self, request: Request) -> Input:
        if request.is_answer:
            # No answer continues the prompt here, and a final space would be a token that T5 never saw in training.
            request = request._replace(context=tuple(prompt.rstrip() for prompt in request.context or ()))
        elif request.speakers:
            written = plain_text(request)
            request = request._replace(context=(written.text[: written.shift].rstrip(),))
        return self._encoder.context_alone(request)

    def _labels(self, request: Request) -> _Labels:
        scored, start = self._encoder.response(request, 1), len(self._opening)
        # A decoder closes a turn with its end token, and not with a line break.
        stop = start + len(scored) + bool(request.speakers and self._closing)
        return _Labels(self._opening + scored + self._closing, start, stop)

    def _steps(self, contexts: Iterable[_Context]) -> Iterator[Step]:
        def encode(batch: list[_Context]) -> tuple[Tensor, Tensor]:
            inputs = on_device(padded_inputs([context.ids for context in batch]), self._device)
            with scoring_mode(self.model), replaced(self._kernels):
                return self.model.get_encoder()(**inputs).last_hidden_state, inputs["attention_mask"]

        def together(first: _Context, other: _Context) -> bool:
            return self.model.config.model_type in PADDABLE and _at_least_half(first, other)

        longest_first = sorted(contexts, key=lambda context: -len(context.ids))
        for batch, (states, mask) in self.batcher.run(longest_first, encode, together):
            yield Step(sum(len(context.ids) for context in batch), {})
            yield from self._decode(batch, states, mask)

    def _decode(self, contexts: Sequence[_Context], states: Tensor, mask: Tensor) -> Iterator[Step]:
        projected: dict[nn.Module, Tensor] = {}

        def once_a_context(layer: nn.Module, own: list[int], gathered: Tensor) -> Callable[[Tensor], Tensor]:
            """Cross-attention's keys and values are the same for all of a context's responses."""
            forward: Callable[[Tensor], Tensor] = self._kernels.get(layer, layer.forward)

            def shared(given: Tensor) -> Tensor:
                if given is not gathered:
                    return forward(given)
                if layer not in projected:
                    projected[layer] = forward(states)
                return projected[layer][own, : gathered.shape[1]]

            return shared

        def read(batch: list[_Row]) -> dict[Request, list[float]]:
            own = [row.context for row in batch]
            width = max(len(contexts[index].ids) for index in own)
            gathered = states[own, :width]
            sharing = {layer: once_a_context(layer, own, gathered) for layer in self._sharing_layers}
            with scoring_mode(self.model), replaced(self._kernels | sharing):
                logits = self.model(
                    encoder_outputs=BaseModelOutput(gathered),
                    attention_mask=mask[own, :width],
                    labels=right_padded([row.ids for row in batch], _IGNORED).to(self._device),
                    use_cache=False,
                ).logits.float()
            found: dict[Request, list[float]] = {}
            for row, logprobs in zip(batch, torch.log_softmax(logits, -1, out=logits), strict=True):
                for labels in row.responses:
                    values = logprobs[range(labels.start, labels.stop), list(labels.ids[labels.start : labels.stop])]
                    found |= dict.fromkeys(contexts[row.context].askers[labels], values.tolist())
            return found

        rows = [_Row(index, alike) for index, context in enumerate(contexts) for alike in _alike(context.askers)]
        rows.sort(key=lambda row: -len(row.ids))
        most = positions_at_once(self.model, len(self.model.get_output_embeddings().weight))
        for batch, found in self.batcher.run(rows, read, _at_least_half, most):
            scores = {request: self._score(request, logprobs) for request, logprobs in found.items()}
            yield Step(sum(len(row.ids) for row in batch), scores)

    def _score(self, request: Request, logprobs: list[float]) -> Score:
        require_finite(request, logprobs)
        (encoding,) = self._encoder.vocabulary.encode([request.text], framed=False)
        offsets = self._encoder.vocabulary.offsets(request.text, encoding, framed=False)
        offsets += [(len(request.text), len(request.text))] * (len(logprobs) - len(offsets))
        flaws = self._flaws(request)
        return Score(logprobs, offsets, flaws.unknown_tokens, flaws.truncated_tokens)


def _at_least_half(first: HasIds, other: HasIds) -> bool:
    return 2 * len(other.ids) >= len(first.ids)
