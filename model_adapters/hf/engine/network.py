"""Run a transformers model and read log-probabilities at chosen positions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor

from ...interface import Description
from .architectures import AFTER_LAST_ATTENTION
from .arithmetic import full_precision, set_for_now, warm_up
from .kernels import cpu_kernels, replaced
from .quantization import parameter_count, quantization_name, working_dtype
from .widening import is_widened

# On a CPU, logits below 32 MB are reused by the allocator instead of being paged in afresh for every batch.
_LOGITS_AT_ONCE = {"cpu": 8_000_000}
_LOGITS_AT_ONCE_ON_GPU = 128_000_000
_FEWEST_POSITIONS_AT_ONCE = 128
# A head in 16 bits is widened again for each slice of positions.
_FEWEST_POSITIONS_WHEN_WIDENING = 512
# With the second, a 4-bit layer of bitsandbytes would repack its weights for good, and compute in bfloat16.
_OFF_WHILE_SCORING = ("training", "support_avx512bf16_for_cpu")

Summary = Callable[[Tensor, Tensor, Tensor], Tensor]
"""Gives some numbers for each scored token. It gets log-probabilities, with a row for each prediction and a column for
each token of the vocabulary, and then each scored token's row and column."""


def input_device(model: Any) -> torch.device:
    """Weights that a device map has offloaded are on no device, and their hooks move the inputs."""
    return next((p.device for p in model.parameters() if not p.is_meta), torch.device("cpu"))


def on_device(inputs: dict[str, Tensor], device: torch.device) -> dict[str, Any]:
    return {name: tensor.to(device) for name, tensor in inputs.items()}


def positions_at_once(model: Any, vocabulary: int) -> int:
    """How many positions to make logits for in one go."""
    fewest = _FEWEST_POSITIONS_WHEN_WIDENING if is_widened(model) else _FEWEST_POSITIONS_AT_ONCE
    return max(fewest, _LOGITS_AT_ONCE.get(input_device(model).type, _LOGITS_AT_ONCE_ON_GPU) // vocabulary)


def describe(model: Any, kind: str, engine: str, **options: str) -> Description:
    quantization = quantization_name(model.config)
    if quantization:
        options["quantization"] = quantization
    return Description(
        kind=kind,
        architecture=model.config.model_type,
        parameters=parameter_count(model),
        dtype=str(working_dtype(model)).removeprefix("torch."),
        device=input_device(model).type,
        engine=engine,
        options=options,
    )


@contextmanager
def scoring_mode(model: Any) -> Iterator[None]:
    """No dropout, gradients, TF32 or surrounding autocast. Every setting is put back afterwards."""
    warm_up()
    # For mixed precision, accelerate wraps the model's forward in an autocast of its own.
    unwrapped = {model: model._original_forward} if hasattr(model, "_original_forward") else {}
    with ExitStack() as undo:
        for module in model.modules():
            for switch in _OFF_WHILE_SCORING:
                if vars(module).get(switch):
                    undo.enter_context(set_for_now(module, switch, False))
        no_autocast = torch.autocast(input_device(model).type, enabled=False)
        with torch.no_grad(), no_autocast, full_precision(), replaced(unwrapped):
            yield


class Network:
    """With `shortcuts`, whatever follows the last attention runs on the chosen positions only."""

    def __init__(self, model: Any, *, shortcuts: bool, always_copies: bool = False) -> None:
        self.model, self.shortcuts = model, shortcuts
        self.device = input_device(model)
        self.kernels = cpu_kernels(model, always_copies=always_copies) if shortcuts else {}
        self._settings = {"use_cache": False} if getattr(model.config.get_text_config(), "use_cache", False) else {}
        self.vocabulary: int = model.get_input_embeddings().weight.shape[0]
        self._at_once = positions_at_once(model, self.vocabulary)

    def summarized(
        self, inputs: dict[str, Tensor], rows: Tensor, columns: Tensor, tokens: Tensor, summaries: Sequence[Summary]
    ) -> Tensor:
        """Row i: the log-probability of `tokens[i]` as predicted at `rows[i]`, `columns[i]`, then each summary."""
        width = inputs["input_ids"].shape[1]
        places, place_of = torch.unique(rows * width + columns, return_inverse=True)
        arguments = on_device(inputs, self.device) | self._settings
        values: Tensor | None = None
        first = 0
        with scoring_mode(self.model), replaced(self.kernels):
            for logits in self._logits(arguments, places // width, places % width):
                logits = logits.float()
                torch.log_softmax(logits, -1, out=logits)
                here = (place_of >= first) & (place_of < first + len(logits))
                own = ((place_of[here] - first).to(logits.device), tokens[here].to(logits.device))
                found = torch.column_stack([logits[own], *(summary(logits, *own) for summary in summaries)]).cpu()
                if values is None:
                    values = torch.empty(len(tokens), found.shape[1])
                values[here] = found
                first += len(logits)
                # Freed before the next chunk is made, so that its memory is reused instead of paged in afresh.
                del logits
        assert values is not None
        return values

    def states(self, inputs: dict[str, Tensor]) -> Tensor:
        with scoring_mode(self.model), replaced(self.kernels):
            output = self.model.base_model(**on_device(inputs, self.device), **self._settings)
        states: Tensor = output.last_hidden_state.float().cpu()
        return states

    def _logits(self, arguments: dict[str, Any], rows: Tensor, columns: Tensor) -> Iterator[Tensor]:
        if not self.shortcuts:
            yield self.model(**arguments).logits[rows, columns]
            return
        body = self._body()
        run_body = body.forward
        output: Any = None
        pending: list[Tensor] = []

        def next_states(*args: Any, **kwargs: Any) -> Any:
            nonlocal output
            if output is None:
                with ExitStack() as stack:
                    narrowed = self._narrow_last_layer(stack, rows, columns)
                    output = run_body(*args, **kwargs)
                states = output.last_hidden_state[0] if narrowed else output.last_hidden_state[rows, columns]
                pending.extend(states.chunk(-(-len(states) // self._at_once)))
            output.last_hidden_state = pending.pop(0)[None]
            return output

        # The logits come from the model's own forward, because some models cap or scale them after the head.
        while output is None or pending:
            with replaced({body: next_states}):
                logits = self.model(**arguments).logits[0]
            if output is None:
                raise RuntimeError("The model's forward does not go through its base model.")
            yield logits
            del logits

    def _body(self) -> Any:
        base = self.model.base_model
        return base.decoder if self.model.config.model_type == "opt" else base

    def _narrow_last_layer(self, stack: ExitStack, rows: Tensor, columns: Tensor) -> bool:
        config = self.model.config
        if config.model_type not in AFTER_LAST_ATTENTION:
            return False
        path = AFTER_LAST_ATTENTION[config.model_type].format(last=config.num_hidden_layers - 1)
        module = self.model.base_model.get_submodule(path)
        stack.enter_context(
            module.register_forward_pre_hook(lambda _, inputs: tuple(states[rows, columns][None] for states in inputs))
        )
        return True
