"""Models that give one score for a context and a response."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from tokenizers import normalizers
from torch import Tensor, nn

from ...interface import Description, ModelError, Plan, RequestError, Step, require_finite
from ...requests import Request, Score
from ..engine.architectures import length_limit
from ..engine.batching import Batcher, padded_inputs, right_padded
from ..engine.kernels import cpu_kernels, replaced
from ..engine.network import describe, input_device, on_device, scoring_mode
from ..text.pair_inputs import Input, PairEncoder
from .embedding_prompt import PromptedEncoder


def model_inputs(inputs: Sequence[Input], config: Any) -> dict[str, Tensor]:
    tensors = padded_inputs([entry.ids for entry in inputs], getattr(config, "pad_token_id", None) or 0)
    if getattr(config, "type_vocab_size", 0) > 1:
        tensors["token_type_ids"] = right_padded([entry.segments for entry in inputs])
    return tensors


class PairScorer(ABC):
    """Reads each distinct input once, then combines the outputs for a request's one or two inputs."""

    def __init__(self, model: Any, encoder: PairEncoder, description: Description) -> None:
        self.model, self.encoder, self.description = model, encoder, description
        self._kernels = cpu_kernels(model)
        self._vocabulary = model.get_input_embeddings().weight.shape[0]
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
                self._check(request, entry)
                askers.setdefault(entry, []).append(request)
        return Plan(sum(len(entry.ids) for entry in askers), self._steps(inputs, askers))

    def _check(self, request: Request, entry: Input) -> None:
        if not entry.ids:
            raise RequestError(request, "the context is empty for this tokenizer")
        if max(entry.ids) >= self._vocabulary:
            raise RequestError(request, "the tokenizer gives a token that the model lacks; is it the model's own?")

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
                truncated = sum(part.truncated_tokens for part in inputs[request])
                scores[request] = Score((), (), self.encoder.unknown_tokens(request), truncated, value)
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


@dataclass(frozen=True)
class EmbeddingSettings:
    stages: Any
    """A sequence of sentence-transformers' modules, of which the first pools the token states."""
    prompt: str = ""
    lowercase: bool = False
    limit: int | None = None
    dimensions: int | None = None
    """How many of the last layer's dimensions are kept."""

    def as_options(self) -> dict[str, str]:
        """For the result, which names a further setting only where it is in use."""
        pooling, layers = self.stages[0], [type(layer).__name__ for layer in self.stages[1:]]
        modes = [pooling.pooling_mode] if isinstance(pooling.pooling_mode, str) else pooling.pooling_mode
        normalizes = layers[-1:] == ["Normalize"]
        inner = layers[:-1] if normalizes else layers
        options = {"pooling": "+".join(modes), "normalize": str(normalizes).lower()}
        if inner:
            options["layers"] = "+".join(inner)
        if self.prompt:
            options |= {"prompt": self.prompt, "include_prompt": str(pooling.include_prompt).lower()}
        if self.lowercase:
            options["lowercase"] = "true"
        if self.dimensions:
            options["dimensions"] = str(self.dimensions)
        return options


class Embeddings(PairScorer):
    """Minus the Euclidean distance between the context's and the response's sentence embeddings."""

    def __init__(self, model: Any, tokenizer: Any, *, settings: EmbeddingSettings | None = None) -> None:
        limit = length_limit(model, tokenizer)
        if settings is None:
            from sentence_transformers.sentence_transformer.modules import Pooling

            settings = EmbeddingSettings(nn.Sequential(Pooling(model.get_input_embeddings().weight.shape[1], "mean")))
        else:
            limit = min(limit, settings.limit or tokenizer.model_max_length)
        if settings.lowercase:
            tokenizer = _lowercasing(tokenizer)
        self._settings = settings
        self._prompted = PromptedEncoder(tokenizer, limit, settings.prompt) if settings.prompt else None
        self._unpooled = self._prompted.prompt_tokens if self._prompted and not settings.stages[0].include_prompt else 0
        description = describe(model, "embedding", "padded", **settings.as_options())
        parameters = description.parameters + sum(parameter.numel() for parameter in settings.stages.parameters())
        super().__init__(model, PairEncoder(tokenizer, limit), replace(description, parameters=parameters))

    def _inputs(self, request: Request) -> tuple[Input, ...]:
        # This refuses an empty response, which a prompt would hide.
        response = self.encoder.response_cut_to_fit(request)
        if self._prompted:
            return self._prompted.inputs(request)
        return self.encoder.context_alone(request), response

    def _check(self, request: Request, entry: Input) -> None:
        super()._check(request, entry)
        if len(entry.ids) <= self._unpooled:
            raise RequestError(request, "the model leaves its prompt out of an embedding, and no other token remains")

    def _forward(self, tensors: dict[str, Tensor]) -> Tensor:
        features = {
            "token_embeddings": self.model(**tensors).last_hidden_state.float().cpu(),
            "attention_mask": tensors["attention_mask"].cpu(),
            "prompt_length": self._unpooled,
        }
        embeddings: Tensor = self._settings.stages(features)["sentence_embedding"]
        return embeddings[:, : self._settings.dimensions]

    def _combine(self, outputs: Sequence[Tensor]) -> Tensor:
        return -torch.dist(outputs[0], outputs[1])


def _lowercasing(tokenizer: Any) -> Any:
    twin = copy.deepcopy(tokenizer)
    own = twin.backend_tokenizer.normalizer
    steps = [normalizers.Lowercase()] if own is None else [normalizers.Lowercase(), own]
    twin.backend_tokenizer.normalizer = normalizers.Sequence(steps)
    return twin
