"""Models that give one score for a context and a response."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ...interface import Description, ModelError, Plan, Request, Score, Step, require_finite
from ..engine.architectures import length_limit
from ..engine.batching import Batcher, padded_inputs, right_padded
from ..engine.kernels import cpu_kernels, replaced
from ..engine.network import describe, input_device, on_device, scoring_mode
from ..text.pair_inputs import Input, PairEncoder


def model_inputs(inputs: Sequence[Input], config: Any) -> dict[str, Tensor]:
    tensors = padded_inputs([entry.ids for entry in inputs], config.pad_token_id or 0)
    if getattr(config, "type_vocab_size", 0) > 1:
        tensors["token_type_ids"] = right_padded([entry.segments for entry in inputs])
    return tensors


def pooled(states: Tensor, attention_mask: Tensor, pooling: str) -> Tensor:
    if pooling == "cls":
        return states[:, 0]
    weights = attention_mask[..., None].to(states.dtype)
    return (states * weights).sum(1) / weights.sum(1)


class PairScorer(ABC):
    """Reads each distinct input once, then combines the outputs for a request's one or two inputs."""

    def __init__(self, model: Any, encoder: PairEncoder, description: Description) -> None:
        self.model, self.encoder, self.description = model, encoder, description
        self._kernels = cpu_kernels(model)
        self.batcher = Batcher(input_device(model))

    @abstractmethod
    def _inputs(self, request: Request) -> tuple[Input, ...]: ...

    @abstractmethod
    def _forward(self, tensors: dict[str, Tensor]) -> Tensor:
        """A vector for each row."""

    @abstractmethod
    def _combine(self, outputs: Sequence[Tensor]) -> Tensor: ...

    def plan(self, requests: Sequence[Request]) -> Plan:
        inputs = {request: self._inputs(request) for request in requests}
        askers: dict[Input, list[Request]] = {}
        for request, own in inputs.items():
            for entry in own:
                askers.setdefault(entry, []).append(request)
        return Plan(sum(len(entry.ids) for entry in askers), self._steps(inputs, askers))

    def _steps(self, inputs: dict[Request, tuple[Input, ...]], askers: dict[Input, list[Request]]) -> Iterator[Step]:
        outputs: dict[Input, Tensor] = {}
        for batch, vectors in self.batcher.run(sorted(askers, key=lambda entry: -len(entry.ids)), self._read):
            outputs.update(zip(batch, vectors, strict=True))
            ready = [r for entry in batch for r in askers[entry] if all(part in outputs for part in inputs[r])]
            with scoring_mode(self.model):
                values = {r: float(self._combine([outputs[part] for part in inputs[r]])) for r in ready}
            scores = {}
            for request, value in values.items():
                require_finite(request, [value])
                scores[request] = Score(
                    (), (), self.encoder.unknown_tokens(request), inputs[request][0].truncated_tokens, value
                )
            yield Step(sum(len(entry.ids) for entry in batch), scores)

    def _read(self, batch: list[Input]) -> Tensor:
        with scoring_mode(self.model), replaced(self._kernels):
            return self._forward(on_device(model_inputs(batch, self.model.config), input_device(self.model))).clone()


class Classifier(PairScorer):
    """A cross-encoder's relevance logit, or the log-odds of its second label or of BERT's "is next"."""

    def __init__(self, model: Any, tokenizer: Any, kind: str) -> None:
        if kind == "cross_encoder" and model.config.num_labels > 2:
            raise ModelError(
                f"A cross-encoder has one or two labels, and this classifier has {model.config.num_labels}."
            )
        super().__init__(model, PairEncoder(tokenizer, length_limit(model, tokenizer)), describe(model, kind, "padded"))
        if model.config.pad_token_id is None:
            self.batcher.tokens = 1  # Such a model finds a row's end only if the row is alone.

    def _inputs(self, request: Request) -> tuple[Input, ...]:
        return (self.encoder.joint(request),)

    def _forward(self, tensors: dict[str, Tensor]) -> Tensor:
        logits: Tensor = self.model(**tensors).logits
        return logits.float().cpu()

    def _combine(self, outputs: Sequence[Tensor]) -> Tensor:
        (logits,) = outputs
        if len(logits) == 1:
            return logits[0]
        return logits[0] - logits[1] if self.description.kind == "next_sentence" else logits[1] - logits[0]


class Embeddings(PairScorer):
    """Minus the Euclidean distance between the context's and the response's sentence embeddings."""

    def __init__(
        self, model: Any, tokenizer: Any, *, pooling: str = "mean", normalize: bool = False, limit: int | None = None
    ) -> None:
        self._pooling, self._normalize = pooling, normalize
        most = length_limit(model, tokenizer)
        description = describe(model, "embedding", "padded", pooling=pooling, normalize=str(normalize).lower())
        super().__init__(model, PairEncoder(tokenizer, min(most, limit or most)), description)

    def _inputs(self, request: Request) -> tuple[Input, ...]:
        return self.encoder.context_alone(request), self.encoder.response_alone(request)

    def _forward(self, tensors: dict[str, Tensor]) -> Tensor:
        vectors = pooled(self.model(**tensors).last_hidden_state.float(), tensors["attention_mask"], self._pooling)
        return (torch.nn.functional.normalize(vectors) if self._normalize else vectors).cpu()

    def _combine(self, outputs: Sequence[Tensor]) -> Tensor:
        return -torch.dist(outputs[0], outputs[1])
